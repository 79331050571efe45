"""Why input is refused, in words that name the real cause.

No reason quotes a word, a number or a string from the file, since any of them may be a secret.
The name of an argument or a block is the exception: tables hold those anyway.
"""

from __future__ import annotations

import re

from pipeline.hcl.limits import MAX_FILE_BYTES
from pipeline.hcl.syntax import HclError

_WIDE_ENCODINGS = (
    ("UTF-32", re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff|(?:[^\0]\0\0\0){2}|(?:\0\0\0[^\0]){2}")),
    ("UTF-16", re.compile(rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){2}|(?:\0[\t-~]){2}")),
)
_LFS_POINTER = re.compile(r"version https://(?:git-lfs|hawser)\.github\.com/spec/")
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_TEMPLATE_TAGS = (
    ("{%", "%}", "Jinja"),
    ("{#", "#}", "Jinja"),
    ("{{", "}}", "Jinja or Go"),
    ("<%", "%>", "ERB"),
)


class SyntaxFault(Exception):
    """A fault at an offset. It becomes an `HclError` before it leaves this package."""

    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset

    def located(self, text: str) -> HclError:
        return HclError(self.reason, _line_at(text, self.offset))


def check_size(content: bytes | str) -> None:
    if len(content) > MAX_FILE_BYTES:
        raise HclError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes", 1)


def decode(data: bytes) -> str:
    """Return Terraform source as text. Stray bytes, which comments may hold, become surrogates."""
    check_size(data)
    for encoding, opening in _WIDE_ENCODINGS:
        if opening.match(data):
            raise HclError(f"the file is encoded as {encoding}; Terraform reads only UTF-8", 1)
    return data.decode("utf-8", "surrogateescape")


def diagnose(text: str, refusal: SyntaxFault) -> HclError:
    """Return the error that best says why a file does not parse.

    Only a file that failed is examined, since any of these signs is legal in a heredoc.
    """
    if _LFS_POINTER.match(text):
        return HclError("the file is a Git LFS pointer, not the content it stands for", 1)
    if text.startswith("\0GITCRYPT\0"):
        return HclError("the file is encrypted with git-crypt; use an unlocked folder", 1)
    if "\0" in text or _is_mostly_undecodable(text[:1000]):
        return HclError("the file is binary, not text", 1)
    if marker := _MERGE_MARKER.search(text):
        return HclError("unresolved merge conflict marker", _line_at(text, marker.start()))
    if template := _template_around(text, refusal.offset):
        return HclError(template, _line_at(text, refusal.offset))
    return refusal.located(text)


def _line_at(text: str, offset: int) -> int:
    """Return the line of an offset. The end of the file counts as its last line."""
    return text.count("\n", 0, max(0, min(offset, len(text) - 1))) + 1


def _is_mostly_undecodable(sample: str) -> bool:
    return sum("\udc80" <= character <= "\udcff" for character in sample) > max(len(sample) // 3, 8)


def _template_around(text: str, offset: int) -> str | None:
    line_start = text.rfind("\n", 0, offset) + 1
    before = text[line_start : offset + 2]
    after = text[max(line_start, offset - 1) :].partition("\n")[0]
    for opening, closing, language in _TEMPLATE_TAGS:
        if opening in before and closing in after:
            return f"unrendered {language} template: found {opening} ... {closing}"
    return None
