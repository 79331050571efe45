"""Encoding functions, other than YAML's."""

from __future__ import annotations

import base64
import csv
import io
import re
import zlib
from functools import lru_cache
from urllib.parse import quote_plus, unquote_plus

from pipeline.terraform.functions.json_text import BOM, decode_json, encode_json
from pipeline.terraform.functions.limits import MAX_CHARACTERS, check_characters, check_values
from pipeline.terraform.functions.registry import Nullable, Pending, function
from pipeline.terraform.values.model import (
    ANY,
    STRING,
    Cause,
    EvalError,
    Map,
    Seq,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import MAPPINGS, SEQUENCES, kind_of, type_of
from pipeline.terraform.values.unknowns import is_known

# IANA's names, as Python's codecs. Go writes UTF-16 big-endian, after a byte order mark.
_CHARSETS = {
    "utf-8": "utf-8",
    "utf-16le": "utf-16-le",
    "utf-16be": "utf-16-be",
    "us-ascii": "ascii",
    "iso-8859-1": "latin-1",
    "latin1": "latin-1",
    "iso-8859-15": "iso8859-15",
    "windows-1250": "cp1250",
    "windows-1251": "cp1251",
    "windows-1252": "cp1252",
}


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _from_base64(text: str) -> bytes:
    compact = text.replace("\n", "").replace("\r", "")
    try:
        if len(compact) % 4 == 0:
            return base64.b64decode(compact, validate=True)
    except ValueError:
        pass
    raise EvalError("invalid Base64")


def _codec(charset: str) -> str:
    if charset.lower() not in _CHARSETS:
        raise Undecided(Cause.UNSUPPORTED, "a rare character encoding")
    return _CHARSETS[charset.lower()]


@function("base64encode", STRING, returns=STRING)
def _base64encode(text: str) -> Value:
    return to_base64(utf8(text))


@function("textencodebase64", STRING, STRING, returns=STRING)
def _textencodebase64(text: str, charset: str) -> Value:
    if charset.lower() == "utf-16":
        text, charset = BOM + text, "utf-16be"
    try:
        return to_base64(text.encode(_codec(charset)))
    except UnicodeError:
        raise EvalError("the encoding cannot represent the string") from None


@function("base64decode", STRING, returns=STRING)
@function("textdecodebase64", STRING, STRING, returns=STRING)
def _textdecodebase64(text: str, charset: str = "utf-8") -> Value:
    try:
        return _from_base64(text).decode(_codec(charset))
    except UnicodeError:
        raise EvalError("the decoded bytes are not text in that encoding") from None


@function("base64gzip", STRING, returns=STRING)
def _base64gzip(_: str) -> Value:
    raise Undecided(Cause.UNSUPPORTED, "base64gzip(), whose bytes depend on Go's compressor")


@function("urlencode", STRING, returns=STRING)
def _urlencode(text: str) -> Value:
    return quote_plus(utf8(text))


@function("urldecode", STRING, returns=STRING)
def _urldecode(text: str) -> Value:
    if re.search("%(?![0-9a-fA-F]{2})", text):
        raise EvalError("invalid URL escape")
    try:
        return unquote_plus(text, errors="strict")
    except UnicodeError:
        raise Undecided(Cause.UNSUPPORTED, "a string that is not UTF-8") from None


@function("base64gunzip", STRING, returns=STRING)
def _base64gunzip(text: str) -> Value:
    stream = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
    try:
        data = stream.decompress(_from_base64(text), MAX_CHARACTERS + 1)
    except zlib.error:
        raise EvalError("invalid gzip data") from None
    check_characters(len(data))
    if not stream.eof:
        raise EvalError("invalid gzip data")
    if stream.unused_data:
        raise Undecided(Cause.UNSUPPORTED, "gzip data in several parts")
    try:
        return data.decode()
    except UnicodeError:
        raise Undecided(Cause.UNSUPPORTED, "a string that is not UTF-8") from None


@function("rsadecrypt", STRING, STRING, returns=STRING)
def _rsadecrypt(_ciphertext: str, _key: str) -> Value:
    raise Undecided(Cause.UNSUPPORTED, "rsadecrypt()")


@function("jsonencode", Nullable(ANY), returns=STRING, needs="nothing")
def _jsonencode(value: Value) -> Value:
    if is_known(value):
        return encode_json(value)
    kind = "any" if isinstance(value, Unknown) and not value.not_null else kind_of(value)
    opening = "{" if kind in MAPPINGS else "[" if kind in SEQUENCES else '"' * (kind == "string")
    raise Pending(prefix=opening)


function("jsondecode", STRING, nullable=True)(decode_json)


@function("csvdecode", STRING)
@lru_cache(maxsize=32)
def _csvdecode(text: str) -> Value:
    check_values(text.count(",") + text.count("\n"))
    lines = io.StringIO(text.removeprefix(BOM).replace("\r\n", "\n"), newline="\n")
    reader = csv.reader(lines, strict=True)
    try:
        table = [row for row in reader if row]
    except csv.Error as error:
        if "field limit" in str(error):
            raise Undecided(Cause.LIMIT, "a CSV field too long to read") from None
        raise EvalError(f"invalid CSV on line {reader.line_num}") from None
    if not table:
        raise EvalError("the header line is missing")
    header, *rows = table
    if len(set(header)) < len(header):
        raise EvalError("two columns have the same name")
    if any(len(row) != len(header) for row in rows):
        raise EvalError("a row has the wrong number of fields")
    records = tuple(Map(dict(zip(header, row, strict=True))) for row in rows)
    return Seq(records, "list", type_of(Map(dict.fromkeys(header, ""))))
