"""IP network functions."""

from __future__ import annotations

import re
from ipaddress import IPv4Address, IPv4Network, IPv6Network

from pipeline.terraform.functions.registry import STRINGS, function, string_list, whole
from pipeline.terraform.values.model import (
    BOOL,
    NUMBER,
    STRING,
    Cause,
    EvalError,
    Number,
    Undecided,
    Value,
)

Network = IPv4Network | IPv6Network

_LEADING_ZEROS = re.compile(r"(?<![0-9])0+(?=[0-9])")


def _network(text: str) -> Network:
    address, _, length = text.partition("/")
    try:
        if not (length.isascii() and length.isdigit()) or "%" in address:
            raise ValueError
        if ":" not in address:
            # Terraform reads 010 as ten; Python refuses it as ambiguous.
            return IPv4Network(_LEADING_ZEROS.sub("", text), strict=False)
        network = IPv6Network(text, strict=False)
    except ValueError:
        raise EvalError("invalid CIDR expression") from None
    if network.network_address.ipv4_mapped:
        raise Undecided(Cause.UNSUPPORTED, "an IPv4 address mapped into IPv6")
    return network


def _address(network: Network, offset: int) -> str:
    if not 0 <= offset < network.num_addresses:
        raise EvalError("the prefix has no room for that")
    return str(network.network_address + offset)


def _extended(network: Network, bits: Number) -> tuple[int, int]:
    """Return the length of the longer prefix, and how many addresses it spans."""
    length = network.prefixlen + whole(bits)
    if not network.prefixlen <= length <= network.max_prefixlen:
        raise EvalError("the prefix cannot be extended by that many bits")
    return length, 1 << (network.max_prefixlen - length)


def _integer(number: Number) -> int:
    if not -(1 << 128) <= number <= 1 << 128 or number != int(number):
        raise EvalError("a whole number within the prefix is required")
    return int(number)


@function("cidrhost", STRING, NUMBER, returns=STRING)
def _cidrhost(prefix: str, number: Number) -> Value:
    network = _network(prefix)
    return _address(network, _integer(number) + (network.num_addresses if number < 0 else 0))


@function("cidrcontains", STRING, STRING, returns=BOOL)
def _cidrcontains(prefix: str, contained: str) -> Value:
    whole_length = "" if "/" in contained else "/128" if ":" in contained else "/32"
    outer, inner = _network(prefix), _network(contained + whole_length)
    if outer.version != inner.version:
        raise EvalError("the addresses are of different families")
    return inner.network_address in outer and inner.broadcast_address in outer


@function("cidrnetmask", STRING, returns=STRING)
def _cidrnetmask(prefix: str) -> Value:
    mask = _network(prefix).netmask
    if not isinstance(mask, IPv4Address):
        raise EvalError("IPv6 addresses have no netmask")
    return str(mask)


@function("cidrsubnet", STRING, NUMBER, NUMBER, returns=STRING)
def _cidrsubnet(prefix: str, bits: Number, number: Number) -> Value:
    network = _network(prefix)
    if bits < 0 or number < 0:
        raise Undecided(Cause.UNSUPPORTED, "cidrsubnet() of a negative number")
    length, span = _extended(network, bits)
    return f"{_address(network, _integer(number) * span)}/{length}"


@function("cidrsubnets", STRING, rest=NUMBER, returns=STRINGS)
def _cidrsubnets(prefix: str, *extensions: Number) -> Value:
    network = _network(prefix)
    subnets, offset = [], 0
    for bits in extensions:
        if not 1 <= bits <= 32:
            raise EvalError("the prefix must be extended by 1 to 32 bits")
        length, span = _extended(network, bits)
        offset += -offset % span
        subnets.append(f"{_address(network, offset)}/{length}")
        offset += span
    return string_list(subnets)
