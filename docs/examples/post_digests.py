"""Posts each owner's news to their chat: python post_digests.py reports/owners/index.json

DIGEST_WEBHOOKS is a secret JSON object of owners and incoming webhooks, for Slack or any chat that
takes {"text": ...}. "*" gets the news of the unowned, and of every owner who is not named:

    {"@example/data": "https://chat.example.com/hooks/1", "*": "https://chat.example.com/hooks/2"}
"""

import json
import os
import sys
import time
from pathlib import Path
from urllib.request import Request, urlopen

named = json.loads(os.environ.get("DIGEST_WEBHOOKS") or "{}")
webhooks = {owner.lower(): url for owner, url in named.items()}
failed = False
posted = set()
for digest in json.loads(Path(sys.argv[1]).read_bytes())["digests"]:
    url = webhooks.get((digest["owner"] or "*").lower(), webhooks.get("*"))
    if not (url and digest["has_news"]):
        continue
    if url in posted:
        time.sleep(1)  # Slack takes one message a second on each webhook.
    posted.add(url)
    body = json.dumps({"text": digest["message"]}).encode()
    try:
        urlopen(Request(url, body, {"Content-Type": "application/json"}), timeout=30).close()
    except Exception as error:
        # Not the error's text, which may quote the webhook.
        cause = getattr(error, "code", type(error).__name__)
        print(f"{digest['file']} was not posted: {cause}", file=sys.stderr)
        failed = True
sys.exit(failed)
