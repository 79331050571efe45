"""Just enough protocol buffers for the plugin protocol, whose messages are bytes and integers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

Message = dict[int, list[Any]]


def encode(fields: Mapping[int, bytes]) -> bytes:
    return b"".join(
        _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields.items()
        if value
    )


def decode(data: bytes) -> Message:
    """Each field's values by field number. An absent field has none."""
    message: Message = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = _read_varint(data, at)
        value, at = _read_varint(data, at)
        if tag & 7 == 0:
            message[tag >> 3].append(value)
        elif tag & 7 == 2:
            message[tag >> 3].append(data[at : at + value])
            at += value
        else:
            raise ValueError(f"unsupported wire type {tag & 7}")
    return message


def first(message: Message, number: int) -> bytes:
    return bytes(message[number][0]) if message[number] else b""


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at
