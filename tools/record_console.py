"""Records what `terraform console` says of each expression that the function tests check.

Add a line with a new expression to a file in tests/terraform/functions/console/, then run
`python -m tools.record_console` with Terraform on the PATH.
"""

from __future__ import annotations

import os
import pty
import re
import subprocess
from pathlib import Path
from typing import IO

FOLDER = Path(__file__).parent.parent / "tests/terraform/functions/console"
ARROW = " ==> "

_END = 'upper("end of result")'
_TYPED_NULL = re.compile(r"to(?:string|number|bool|list|set|map)\(null\)| /\* .*? \*/")


def _ask(terminal: int, output: IO[str], expression: str) -> str:
    """The result on one line. Our nulls have no type, so Terraform's lose theirs."""
    os.write(terminal, f"{expression}\n{_END}\n".encode())
    lines = []
    for line in output:
        if "END OF RESULT" in line:
            break
        lines.append(line.strip())
    if any("Error: " in line for line in lines):
        return "error"
    text = " ".join(filter(None, lines))
    return _TYPED_NULL.sub(lambda found: "" if found[0].startswith(" ") else "null", text)


def main() -> None:
    # Only on a terminal does the console go on after an error.
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        ["terraform", "console", "-no-color"],
        cwd=FOLDER,
        stdin=its_end,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as console:
        assert console.stdout
        _ask(terminal, console.stdout, "1")
        for path in sorted(FOLDER.glob("*.txt")):
            cases = [line.partition(ARROW)[0] for line in path.read_text().split("\n") if line]
            lines = [f"{case}{ARROW}{_ask(terminal, console.stdout, case)}\n" for case in cases]
            path.write_text("".join(lines))
        os.write(terminal, b"exit\n")


if __name__ == "__main__":
    main()
