"""Servers on the loopback interface, for the tests and the oracle."""

from __future__ import annotations

import io
import os
import ssl
import subprocess
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.parser import BytesHeaderParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

# A status, headers and a body, whose parts are sent as they come. None hangs up.
Answer = tuple[int, Mapping[str, object], bytes | Iterable[bytes]] | None


class LoopbackServer(ThreadingHTTPServer):
    """A web server on a free port. `requests` has all that it was asked."""

    def __init__(
        self, answer: Callable[[BaseHTTPRequestHandler], Answer], certificate: Path | None
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.requests: list[BaseHTTPRequestHandler] = []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if certificate else 'http'}://{self.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer

    def do_GET(self) -> None:
        self.server.requests.append(self)
        if (reply := self.server.answer(self)) is None:
            return
        status, headers, body = reply
        if isinstance(body, bytes):
            headers, body = {"Content-Length": len(body), **headers}, [body]
        with suppress(OSError):  # A client may hang up at a limit of its own.
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            for part in body:
                self.wfile.write(part)

    do_HEAD = do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(
    answer: Callable[[BaseHTTPRequestHandler], Answer], certificate: Path | None = None
) -> Iterator[LoopbackServer]:
    """Run a server for the length of a `with` block. With a certificate, it speaks https."""
    with LoopbackServer(answer, certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(folder: Path) -> Path:
    """Return a self-signed certificate for 127.0.0.1, with its key beside it."""
    path = folder / "loopback.pem"
    command = (
        "openssl req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
        " -subj /CN=loopback -addext subjectAltName=IP:127.0.0.1"
    )
    files = ["-out", str(path), "-keyout", str(path.with_suffix(".key"))]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    return path


def answer_as_git(request: BaseHTTPRequestHandler, repositories: Path) -> Answer:
    """Return what a git server would, whose repositories are in that folder."""
    path, _, query = request.path.partition("?")
    environment = os.environ | {
        "GIT_PROJECT_ROOT": str(repositories),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "REQUEST_METHOD": request.command,
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
    }
    sent = request.rfile.read(int(request.headers.get("Content-Length", 0)))
    done = subprocess.run(
        ["git", "http-backend"], input=sent, env=environment, capture_output=True, check=False
    )
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(BytesHeaderParser().parsebytes(head).items())
    return int(headers.pop("Status", "200")[:3]), headers, body


def make_archive(files: Mapping[str, str], kind: str, links: Mapping[str, str] = {}) -> bytes:
    """Return a `zip`, or a tar such as `tar.gz` or `txz`. The symlinks come first in it."""
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, target in links.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o120777 << 16
                zipped.writestr(entry, target)
            for name, text in files.items():
                zipped.writestr(name, text)
        return buffer.getvalue()
    mode: Any = "w:" + next((end for end in ("gz", "bz2", "xz") if kind.endswith(end)), "")
    with tarfile.open(fileobj=buffer, mode=mode) as tar:
        for name, target in links.items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            tar.addfile(member)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()
