"""Hashes and identifiers."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Callable

from pipeline.terraform.functions.encoding import to_base64, utf8
from pipeline.terraform.functions.filesystem import path_function, read_file
from pipeline.terraform.functions.registry import Host, function
from pipeline.terraform.values.model import STRING, EvalError, Unknown, Value

_NAMESPACES = {
    "dns": uuid.NAMESPACE_DNS,
    "url": uuid.NAMESPACE_URL,
    "oid": uuid.NAMESPACE_OID,
    "x500": uuid.NAMESPACE_X500,
}


def _register(name: str, algorithm: str, spell: Callable[[bytes], str]) -> None:
    def digest(data: bytes) -> str:
        return spell(hashlib.new(algorithm, data, usedforsecurity=False).digest())

    @function(name, STRING, returns=STRING)
    def of_string(text: str) -> Value:
        return digest(utf8(text))

    @path_function(f"file{name}", STRING, returns=STRING)
    def of_file(host: Host, path: str | Unknown) -> Value:
        return digest(read_file(host, path))


for _algorithm in ("md5", "sha1", "sha256", "sha512"):
    _register(_algorithm, _algorithm, bytes.hex)
for _algorithm in ("sha256", "sha512"):
    _register(f"base64{_algorithm}", _algorithm, to_base64)


@function("uuidv5", STRING, STRING, returns=STRING)
def _uuidv5(namespace: str, name: str) -> Value:
    try:
        return str(uuid.uuid5(_NAMESPACES.get(namespace) or uuid.UUID(namespace), name))
    except ValueError:
        raise EvalError("the namespace must be dns, url, oid, x500 or a UUID") from None
