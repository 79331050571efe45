"""A cloud that refuses every request, and provider configurations that point at it."""

from __future__ import annotations

import base64
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tools.provider_facts.fields import Field
from tools.provider_facts.samples import AWS_PROVIDER, AZURE_ID, GOOGLE_PROVIDER

_TOKEN_PATH = "/fake-token"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        wants_token = self.path.startswith(_TOKEN_PATH)
        body = _fake_token() if wants_token else b""
        self.send_response_only(200 if wants_token else 400)
        if self.headers.get("X-Amz-Target", "").startswith("DynamoDB"):
            # Planning a table's update looks the table up, and forgives only this error.
            self.send_header("X-Amzn-ErrorType", "ResourceNotFoundException")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = _answer


class _Server(ThreadingHTTPServer):
    def handle_error(self, request: Any, client_address: Any) -> None:
        """A provider that panics drops its connections, which is no news."""


@contextmanager
def refusing_cloud() -> Iterator[str]:
    with _Server(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def provider_config(name: str, schema: Field, endpoint: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if name == "aws":
        values = AWS_PROVIDER
    elif name == "google":
        endpoints = [each for each in schema.children if each.endswith("_custom_endpoint")]
        values = GOOGLE_PROVIDER | dict.fromkeys(endpoints, f"{endpoint}/v1/")
        values |= {"credentials": _throwaway_key(endpoint), "universe_domain": "localhost"}
    elif name == "azurerm":
        values = dict.fromkeys(("subscription_id", "tenant_id", "client_id"), AZURE_ID)
        values |= {
            "features": [schema.children["features"].complete({})],
            "resource_provider_registrations": "none",
            "use_cli": False,
            "use_msi": True,
            "msi_endpoint": endpoint + _TOKEN_PATH,
        }
    elif name == "azuread":
        values = dict.fromkeys(("tenant_id", "client_id"), AZURE_ID)
        values |= {"use_cli": False, "use_msi": True, "msi_endpoint": endpoint + _TOKEN_PATH}
    elif name == "github":
        values = {"base_url": f"{endpoint}/", "owner": "probe"}
    elif name == "kubernetes":
        values = {"host": endpoint}
    return schema.complete(values)


def _fake_token() -> bytes:
    """azurerm reads its own identity out of a token before it will plan; nothing verifies it."""
    claims = json.dumps(dict.fromkeys(("oid", "tid", "appid"), AZURE_ID)).encode()
    token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.unsigned"
    return json.dumps({"access_token": token, "expires_in": "86400"}).encode()


def _throwaway_key(endpoint: str) -> str:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {
        "type": "service_account",
        "client_email": "probe@example.com",
        "private_key": key.decode(),
        "token_uri": endpoint + _TOKEN_PATH,
        "universe_domain": "localhost",
    }
    return json.dumps(account)
