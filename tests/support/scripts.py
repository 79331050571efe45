"""Runs the shell scripts of the examples, with stand-ins for the tools that they call."""

import socket
import subprocess

from tests.support.cli import tfaudit
from tests.support.git import write_files

# Has the test's process run the command, which spares it the imports.
_TFAUDIT = """printf '%s\\0' "$@" >&$LINE; echo >&$LINE
read -r status <&$LINE; IFS= read -r -d '' output <&$LINE; printf %s "$output"; exit $status"""


def stand_ins(folder, tools):
    """Return a folder for the PATH, with `tfaudit` and a bash script for each of the tools."""
    scripts = {name: f"#!/usr/bin/env bash\n{text}\n" for name, text in tools.items()}
    write_files(folder, scripts | {"tfaudit": f"#!/usr/bin/env bash\n{_TFAUDIT}\n"})
    for tool in folder.iterdir():
        tool.chmod(0o755)
    return folder


def run_script(script, folder, environment):
    ours, theirs = socket.socketpair()
    with ours, ours.makefile() as commands:
        with theirs:
            environment = environment | {"LINE": str(theirs.fileno())}
            shell = subprocess.Popen(
                ["bash", "-ec", script], cwd=folder, env=environment, pass_fds=[theirs.fileno()]
            )
        for line in commands:
            result = tfaudit(*line.split("\0")[:-1], cwd=folder)
            ours.sendall(f"{result.status}\n{result.stdout}\0".encode())
    return shell.wait()
