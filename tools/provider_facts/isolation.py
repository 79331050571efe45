"""Keeps providers off the network: left alone, they call cloud and metadata endpoints."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

_ENTERED = "TFAUDIT_PROVIDER_FACTS_NAMESPACE"


class ToolError(Exception):
    """Generation cannot go on; the message says why."""


def require_isolation() -> None:
    """Refuse to go on unless loopback is the only network interface."""
    others = sorted(name for _, name in socket.if_nameindex() if name != "lo")
    if others:
        raise ToolError(f"providers run only with loopback, but found {', '.join(others)}")


def enter_namespace(arguments: list[str]) -> None:
    """Restart this tool in a new network namespace, or finish setting up the one it is in."""
    if os.environ.get(_ENTERED):
        require_isolation()
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    if missing := [name for name in ("unshare", "ip") if not shutil.which(name)]:
        raise ToolError(f"needs Linux, with {' and '.join(missing)} on PATH")
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    command = ["unshare", "--net", *user, sys.executable, "-m", "tools.provider_facts", *arguments]
    os.execvpe("unshare", command, os.environ | {_ENTERED: "1"})


def sealed_environment(home: Path, endpoint: str | None = None) -> dict[str, str]:
    """The whole environment of anything that runs a provider. No real credential is inherited."""
    require_isolation()
    environment = {
        "PATH": os.environ.get("PATH", ""),
        "HOME": str(home),
        "CHECKPOINT_DISABLE": "1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
        "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
        # The schemas are a large, idle heap; collecting it less often halves the CPU time.
        "GOGC": "400",
    }
    if endpoint:
        # The proxy catches services that put an account or bucket in front of the endpoint's host.
        environment |= dict.fromkeys(("AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"), endpoint)
    return environment
