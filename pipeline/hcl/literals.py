"""The values of numbers, names and literal text."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

from pipeline.hcl.limits import MAX_COMBINING_MARKS, MAX_NUMBER_DIGITS
from pipeline.hcl.refusals import SyntaxFault

_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]*)?(?:[eE]([+-]?[0-9]+))?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\$\$\{|%%\{")
_ESCAPES = {
    r"\n": "\n",
    r"\r": "\r",
    r"\t": "\t",
    r"\"": '"',
    r"\\": "\\",
    "$${": "${",
    "%%{": "%{",
}
NOT_UTF8 = "a byte that is not valid UTF-8; Terraform allows those only in comments"


def number(written: str, offset: int) -> int | Decimal:
    """Return a number's value: an int if it is whole, however it is written."""
    if written.isdecimal() and len(written) <= MAX_NUMBER_DIGITS:
        return int(written)
    form = _NUMBER.fullmatch(written)
    if form is None:
        raise SyntaxFault("this is not a valid number", offset)
    if len(written) > MAX_NUMBER_DIGITS or abs(int(form[1] or 0)) > MAX_NUMBER_DIGITS:
        raise SyntaxFault(f"a number is beyond the limit of {MAX_NUMBER_DIGITS:,} digits", offset)
    value = Decimal(written)
    whole = int(value)
    return whole if whole == value else value


def name(written: str, offset: int) -> str:
    """Return a name, once checked: the lexer takes any character outside ASCII for a letter."""
    if written.replace("-", "_").isidentifier():
        return normalised(written, offset)
    for index, character in enumerate(written):
        if character != "-" and not ("_" + character if index else character).isidentifier():
            break
    raise invalid_character(character, offset + index)


def invalid_character(character: str, offset: int) -> SyntaxFault:
    if _SURROGATE.match(character):
        return SyntaxFault(NOT_UTF8, offset)
    if character in "'`\u2018\u2019\u201c\u201d":
        return SyntaxFault(f"{character} cannot start a string: use straight double quotes", offset)
    shown = f'"{character}"' if character.isprintable() else f"U+{ord(character):04X}"
    return SyntaxFault(f"the character {shown} is not allowed here", offset)


def check_encoding(text: str, offset: int) -> None:
    if not text.isascii() and (found := _SURROGATE.search(text)):
        raise SyntaxFault(NOT_UTF8, offset + found.start())


def normalised(text: str, offset: int) -> str:
    """Return the text in NFC, as Terraform holds every string."""
    if text.isascii():
        return text
    check_encoding(text, offset)
    if len(text) > MAX_COMBINING_MARKS:
        classes = "".join(map(unicodedata.category, text))[::2]
        if "M" * (MAX_COMBINING_MARKS + 1) in classes:
            reason = f"a character has more than the limit of {MAX_COMBINING_MARKS} accents"
            raise SyntaxFault(reason, offset)
    return unicodedata.normalize("NFC", text)


def quoted_text(written: str, offset: int) -> str:
    def unescape(escape: re.Match[str]) -> str:
        sequence = escape[0]
        if sequence in _ESCAPES:
            return _ESCAPES[sequence]
        if len(sequence) > 2:
            code = int(sequence[2:], 16)
            if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
                return chr(code)
        raise SyntaxFault(f"{sequence[:2]} is not a valid escape sequence", offset + escape.start())

    check_encoding(written, offset)
    return normalised(_ESCAPE.sub(unescape, written), offset)


def unquoted_text(written: str, offset: int) -> str:
    """Return the text of a heredoc or template file, where a backslash is an ordinary character."""
    return normalised(written, offset).replace("$${", "${").replace("%%{", "%{")
