"""Keeps text from repositories as text: in a terminal, Markdown, a spreadsheet and a script."""

from __future__ import annotations

import re

from markupsafe import Markup, escape

# Control characters other than tab and newline, the marks that reorder text, and the lone
# surrogates that stand for undecodable bytes in a file name.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])(?=[-=\s]|$)")
_QUOTED_CODE = re.compile(r"`([^`\n]+)`")
_CHAT_SIGNS = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u2060", "://": ":\u2060//"}
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Return the text with characters that would steer a terminal, or reorder it, spelled out."""
    if text.isprintable():
        return text
    text = _STEERING.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return text if keep_lines else text.replace("\n", " ")


def markdown_text(text: str) -> str:
    """Return one line, safe in a paragraph, a heading, a link's label or a table cell."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text).strip())
    # A forge would notify @name even if escaped; a word joiner after the sign stops that.
    return _BLOCK_START.sub(r"\1\\\2", escaped).replace("@", "@&#8288;")


def markdown_code(text: str, *, in_table: bool = False) -> str:
    """Return a code span. In a table, a bare | would end the cell even here."""
    text = printable(text) or " "
    fence = "`" * (_longest_backticks(text) + 1)
    padding = " " if "`" in text else ""
    span = f"{fence}{padding}{text}{padding}{fence}"
    return span.replace("|", r"\|") if in_table else span


def markdown_prose(text: str, *, in_table: bool = False) -> str:
    """Return a message as `markdown_text` does, but with what it has in backticks as code."""
    pieces = _QUOTED_CODE.split(printable(text).strip())
    # Markdown would take two spans that touch for one that holds backticks.
    if not all(pieces[2:-1:2]):
        return markdown_text(text)
    return "".join(
        markdown_code(piece, in_table=in_table)
        if index % 2
        else " " * piece.startswith(" ") + markdown_text(piece) + " " * piece.endswith(" ")
        for index, piece in enumerate(pieces)
    )


def html_prose(text: str) -> Markup:
    """Return a message as HTML, with what it has in backticks as code."""
    pieces = _QUOTED_CODE.split(printable(text, keep_lines=True))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if index % 2 else escape(piece)
        for index, piece in enumerate(pieces)
    )


def html_address(address: str) -> Markup:
    """Return an address as HTML that wraps before a dot, and not in the middle of a word."""
    return Markup("<wbr>.").join(printable(address).split("."))


def chat_code(text: str, longest: int = 120) -> str:
    """Return a code span in which Slack or Mattermost finds no mention, link or markup."""
    text = printable(text).replace("`", "'")
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    for sign, harmless in _CHAT_SIGNS.items():
        text = text.replace(sign, harmless)
    return f"`{text or ' '}`"


def markdown_block(text: str, language: str = "") -> str:
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{printable(text, keep_lines=True)}\n{fence}"


def spreadsheet_text(text: str) -> str:
    """Return a CSV cell that no spreadsheet runs as a formula."""
    text = printable(text, keep_lines=True)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def script_json(encoded: str) -> str:
    """Return JSON that cannot end, or comment out the end of, the script element that holds it."""
    return encoded.replace("<", "\\u003c")


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
