"""Taking git URLs apart, and keeping their credentials out of sight."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

# The user part runs to the last `@` before the path: people paste passwords unescaped.
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)://(?:(?P<user>[^/]*)@)?"
    r"(?P<host>\[[^\]/]*\]|[^/:@]*)(?::(?P<port>\d*))?(?P<path>/.*)?",
    re.DOTALL,
)
_SCP = re.compile(r"(?:(?P<user>[^/:]+)@)?(?P<host>\[[^\]/]+\]|[^/:@]{2,}):(?P<path>(?!//)[^:@]+)")
_CREDENTIALS = re.compile(r"(?<=://)\S*@|(?<!\S)[^\s/:]+:[^\s/]+@")
# Such as `sshkey`, `aws_access_key_secret` or a signature. Only the harmless ones can be listed.
_PARAMETER = re.compile(r"([?&](?!(?:ref|depth|archive|version|checksum)=)[\w.-]+=)[^&\s'\"]+")


@dataclass(frozen=True)
class GitUrl:
    """The parts of a git URL. `address` is what git is given: the URL less anything secret."""

    scheme: str
    host: str
    port: str
    path: str
    address: str
    credentials: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def identity(self) -> str:
        """A text that is equal for the https and the ssh URL of one repository."""
        return f"{self.host}/{self.path}".lower()

    @property
    def server(self) -> str:
        return f"{self.scheme}://{self.host}{self.port and ':' + self.port}"

    @property
    def web_url(self) -> str | None:
        if self.scheme in ("http", "https"):
            return f"{self.server}/{self.path}"
        return f"https://{self.host}/{self.path}" if "." in self.host else None


def parse_url(text: str) -> GitUrl | None:
    """Return the URL's parts, or None for what is no URL, such as a path."""
    if found := _URL.fullmatch(text):
        scheme, port = found["scheme"].lower(), found["port"] or ""
        user, _, password = (found["user"] or "").partition(":")
        # Over ssh the user is an account, not a secret. Over http it is often the token.
        login = f"{user}@" if user and "ssh" in scheme else ""
        path = found["path"] or ""
        address = f"{scheme}://{login}{found['host']}{port and ':' + port}{path}"
        secret = (unquote(user), unquote(password)) if found["user"] and not login else None
        return GitUrl(scheme, found["host"].lower(), port, _trim(unquote(path)), address, secret)
    if found := _SCP.fullmatch(text):
        return GitUrl("ssh", found["host"].lower(), "", _trim(found["path"]), text)
    return None


def redact(text: str) -> str:
    """Return the text without the user, the password and any secret parameter of each URL in it."""
    return _PARAMETER.sub(r"\1REDACTED", _CREDENTIALS.sub("", text))


def _trim(path: str) -> str:
    return path.strip("/").removesuffix(".git").rstrip("/")
