"""Talks to one provider binary over plugin protocol 5 or 6."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import grpc
import msgpack

from tools.provider_facts import wire
from tools.provider_facts.fields import UNKNOWN, FieldPath
from tools.provider_facts.isolation import ToolError, sealed_environment
from tools.provider_facts.protocol import Diagnostic, Reply

# A public constant that only tells a plugin it was not started by hand.
_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
# Protocol 6 has the same messages, as far as they are used here, but renames these calls.
_NAMES_IN_6 = {
    "GetSchema": "GetProviderSchema",
    "Configure": "ConfigureProvider",
    "ValidateResourceTypeConfig": "ValidateResourceConfig",
}


class Plugin:
    """Starts the provider on first use, and again after it panics."""

    def __init__(self, binary: Path, config: dict[str, Any], endpoint: str, timeout: float) -> None:
        self._timeout = timeout
        self.failures = 0
        self._binary, self._config, self._endpoint = binary, config, endpoint
        self._home = tempfile.TemporaryDirectory(prefix="provider-")
        # The helm provider reads the chart of each release that it plans.
        shutil.copytree(Path(__file__).with_name("charts"), Path(self._home.name, "charts"))
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: Any = None
        self._protocol = "5"

    def validate(self, type: str, config: Any) -> Reply:
        return self._call("ValidateResourceTypeConfig", {1: type.encode(), 2: _pack(config)}, 1)[0]

    def plan(self, type: str, prior: Any, proposed: Any, config: Any) -> Reply:
        request = {1: type.encode(), 2: _pack(prior), 3: _pack(proposed), 4: _pack(config)}
        reply, message = self._call("PlanResourceChange", request, 4)
        if reply.errors:
            return reply
        return Reply(_unpack(wire.first(message, 1)), tuple(map(_path, message[2])))

    def import_id(self, type: str, id: str) -> Reply:
        return self._import(type, id)[0]

    def import_and_read(self, type: str, id: str) -> Reply:
        """The state is what the import made of the ID; the errors may be the read's."""
        reply, message = self._import(type, id)
        if reply.errors or not message[1]:
            return reply
        imported = wire.decode(message[1][0])
        state, private, identity = (wire.first(imported, number) for number in (2, 3, 4))
        read, _ = self._call(
            "ReadResource", {1: type.encode(), 2: state, 3: private, 6: identity}, 2
        )
        return Reply(_unpack(state), errors=read.errors)

    def close(self) -> None:
        self._stop()
        self._home.cleanup()

    def _import(self, type: str, id: str) -> tuple[Reply, wire.Message]:
        return self._call("ImportResourceState", {1: type.encode(), 2: id.encode()}, 2)

    def _call(
        self, method: str, request: Mapping[int, bytes], diagnostics: int
    ) -> tuple[Reply, wire.Message]:
        if self._process is None:
            self._start()
        try:
            message = self._send(method, request, self._timeout)
        except grpc.RpcError as error:
            self.failures += 1
            if error.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
                self._stop()
            return Reply(errors=(Diagnostic(f"no answer: {error.code().name}"),)), wire.decode(b"")
        return Reply(errors=_errors(message[diagnostics])), message

    def _send(self, method: str, request: Mapping[int, bytes], timeout: float) -> wire.Message:
        name = _NAMES_IN_6.get(method, method) if self._protocol == "6" else method
        call = self._channel.unary_unary(f"/tfplugin{self._protocol}.Provider/{name}")
        return wire.decode(call(wire.encode(request), timeout=timeout))

    def _start(self) -> None:
        home = self._home.name
        environment = sealed_environment(Path(home), self._endpoint) | {
            "TF_PLUGIN_MAGIC_COOKIE": _COOKIE,
            "PLUGIN_PROTOCOL_VERSIONS": "5,6",
            "TMPDIR": home,
            # Unset, these default to tracing every call, which costs more than the call.
            **dict.fromkeys(("TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"), "off"),
            **dict.fromkeys(("TF_LOG_SDK_HELPER_SCHEMA", "TF_LOG_SDK_MUX"), "off"),
        }
        self._process = subprocess.Popen(
            [self._binary],
            cwd=home,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdout
        handshake = self._process.stdout.readline().decode().split("|")
        if handshake[1:3] not in (["5", "unix"], ["6", "unix"]):
            raise ToolError(f"{self._binary} does not speak plugin protocol 5 or 6: {handshake}")
        self._protocol = handshake[1]
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        self._channel = grpc.insecure_channel(f"unix:{handshake[3]}", options)
        self._send("GetSchema", {}, 600)
        configured = self._send("Configure", {1: b"1.15.0", 2: _pack(self._config)}, 600)
        if errors := _errors(configured[1]):
            raise ToolError(f"{self._binary.name} refused its configuration: {errors[0].text}")

    def _stop(self) -> None:
        if self._channel:
            self._channel.close()
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = self._channel = None


def _pack(value: Any) -> bytes:
    unknown = msgpack.packb(msgpack.ExtType(0, b"\0"))
    return wire.encode({1: msgpack.packb(value).replace(msgpack.packb(UNKNOWN), unknown)})


def _unpack(dynamic_value: bytes) -> Any:
    packed = wire.first(wire.decode(dynamic_value), 1)
    if not packed:
        return None
    return msgpack.unpackb(packed, ext_hook=lambda *_: UNKNOWN, unicode_errors="replace")


def _errors(diagnostics: list[bytes]) -> tuple[Diagnostic, ...]:
    errors = (each for each in map(wire.decode, diagnostics) if each[1] == [1])
    found = (
        Diagnostic(
            b": ".join(each[2] + each[3]).decode(errors="replace"), _path(wire.first(each, 4))
        )
        for each in errors
    )
    # Providers report in the order of a Go map, which is random.
    return tuple(sorted(found, key=lambda each: (each.path, each.text)))


def _path(attribute_path: bytes) -> FieldPath:
    steps = map(wire.decode, wire.decode(attribute_path)[1])
    return tuple(step[1][0].decode() for step in steps if step[1])
