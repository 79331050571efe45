"""Rewrites docs/report.png: the example organisation's report, with its first finding open.

Needs chromium on the PATH.
"""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from tools.sample_reports import example_reports

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
WIDTH, HEIGHT = 1200, 1875
# The page scrolls to the finding in its address. In a frame as tall as itself, it stays at the top.
_FRAME = """<body style="margin: 0"><div style="height: 100vh; overflow: clip">
<iframe src="index.html#finding={}" style="width: 100%; height: 9000px; border: 0" inert></iframe>
</div>"""


def main() -> None:
    with example_reports() as reports:
        first = json.loads((reports / "findings.json").read_bytes())["findings"][0]
        frame = reports / "frame.html"
        frame.write_text(_FRAME.format(first["fingerprint"]))
        options = [
            *("--headless", "--hide-scrollbars", "--disable-background-networking"),
            *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={reports / 'profile'}"),
            *(f"--window-size={WIDTH},{HEIGHT}", f"--screenshot={PICTURE}"),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ]
        subprocess.run(["chromium", *options, frame.as_uri()], check=True, capture_output=True)


if __name__ == "__main__":
    main()
