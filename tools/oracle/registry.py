"""`terraform init` and tfaudit's module cache against one registry on the loopback interface.

Each seed publishes a module in generated versions and kinds of download, and calls it in several
ways. Both must choose the same version and folder, and have the same files, or both must refuse.
"""

from __future__ import annotations

import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from pipeline.sources.modules.cache import FetchError, FetchPolicy, ModuleCache
from tools.loopback import Answer, answer_as_git, make_archive, make_certificate, serving
from tools.oracle.terraform import write_files

_TOKEN = "oracle-token"
_CALL = re.compile(r"\bcall_(\d+)")
_JSON = {"Content-Type": "application/json"}
_FOLDERS = ("", "", "//modules/a", "//modules/a/inner", "//modules/b/../a")
_FORMATS = ("zip", "tar.gz", "tgz", "tar.bz2", "tar.xz", "txz")
_SIGNS = ("", "=", "!=", ">", ">=", "<", "<=", "~>", "~>", "~>")


class _Call(NamedTuple):
    source: str
    version: str | None = None


class _Installed(NamedTuple):
    version: str | None
    files: dict[str, bytes]


_Outcomes = dict[_Call, _Installed | str]


class _Site:
    """A private registry, a git server and a file server in one."""

    def __init__(self, repositories: Path) -> None:
        self.repositories = repositories
        self.pages: dict[str, Answer] = {
            "/.well-known/terraform.json": (200, _JSON, b'{"modules.v1": "/registry/v1"}')
        }

    def answer(self, request: BaseHTTPRequestHandler) -> Answer:
        path = request.path.partition("?")[0]
        if path.startswith("/git/"):
            return answer_as_git(request, self.repositories)
        if path.startswith("/renamed/"):
            return 301, {"Location": request.path.replace("/renamed/", "/git/")}, b""
        is_signed_in = request.headers.get("Authorization") == f"Bearer {_TOKEN}"
        if path.startswith("/registry/") and not is_signed_in:
            return 401, {}, b""
        return self.pages.get(path, (404, {}, b""))


class _Module:
    """One seed's module, published on the site."""

    def __init__(self, seed: int, site: _Site, host: str) -> None:
        self._random, self._site, self._host = random.Random(seed), site, host
        self._name = f"m{seed}"
        self._repository = site.repositories / "git" / f"{self._name}.git"
        self._repository.mkdir(parents=True)
        self._git("init", "--quiet", "--template=", "--initial-branch=main")
        self._versions = list(dict.fromkeys(self._version() for _ in range(8)))
        self._locations = [self._publish(version) for version in self._versions]
        listed = [self._random.choice(["", "", "v"]) + version for version in self._versions]
        listing = {"modules": [{"versions": [{"version": v} for v in [*listed, "latest"]]}]}
        site.pages[f"{self._api}/versions"] = 200, _JSON, json.dumps(listing).encode()

    @property
    def _api(self) -> str:
        return f"/registry/v1/acme/{self._name}/aws"

    def calls(self) -> Iterator[_Call]:
        choice, address = self._random.choice, f"{self._host}/acme/{self._name}/aws"
        for _ in range(6):
            count = choice([0, 1, 1, 1, 1, 2, 2, 3])
            constraints = choice([",", ", "]).join(self._constraint() for _ in range(count))
            yield _Call(address + choice(_FOLDERS), constraints or None)
        yield _Call(address + choice(_FOLDERS), choice(["", "=", "= "]) + choice(self._versions))
        yield _Call(choice([each for each in self._locations if "://" in each] or [address]))
        ref = choice(["", "?ref=main", "?ref=main&depth=1", "?ref=tags/release-0", "?ref=gone"])
        yield _Call(f"git::https://{self._host}/git/{self._name}.git{choice(_FOLDERS)}{ref}")

    def _version(self) -> str:
        choice = self._random.choice
        numbers = f"{choice([0, 1, 1, 2, 10])}.{choice([0, 0, 1, 2, 10])}.{choice([0, 0, 1, 9])}"
        return numbers + choice([""] * 7 + ["-rc1", "-beta.2", "+build5"])

    def _constraint(self) -> str:
        choice = self._random.choice
        bound = choice([*self._versions, self._version()])
        bound = choice([bound, bound, *(".".join(bound.split(".")[:n]) for n in (1, 2, 2))])
        return choice(_SIGNS) + choice(["", " "]) + choice([""] * 7 + ["v"]) + bound

    def _publish(self, version: str) -> str:
        choice = self._random.choice
        top = choice(["", "", "package-1/"])
        files = {
            f"{top}{folder}{name}": f"# {version} {folder}{name}\n"
            for folder in ("", "modules/a/", "modules/a/inner/", "modules/b/")
            for name in ("main.tf", "files/policy.json", f"only-in-{version}.tf")
        }
        folder = top and "//" + top.rstrip("/")
        location = choice([self._in_git, self._in_archive])(version, files, folder)
        if self._random.random() < 0.2:
            page = f"/pages/{self._name}/{len(self._site.pages)}"
            location = f"https://{self._host}{location}" if location[0] == "/" else location
            tag = f'<html><head><meta name="terraform-get" content="{location}"></head></html>'
            answers = [(200, {"X-Terraform-Get": location}, b""), (200, {}, tag.encode())]
            self._site.pages[page], location = choice(answers), f"https://{self._host}{page}"
        download = choice([204, 200]), {"X-Terraform-Get": location}, b""
        if download[0] == 200:  # Which OpenTofu reads from the body.
            download = 200, download[1] | _JSON, json.dumps({"location": location}).encode()
        self._site.pages[f"{self._api}/{version}/download"] = download
        return location

    def _in_git(self, version: str, files: dict[str, str], folder: str) -> str:
        choice = self._random.choice
        self._git("rm", "-rq", "--ignore-unmatch", ".")
        write_files(files | {".gitattributes": "*.json export-ignore\n"}, self._repository)
        self._git("add", ".")
        self._git("commit", "--quiet", "--message", version)
        tag = f"release-{len(self._git('tag').split())}"
        self._git("tag", *choice([[], ["--message", version]]), tag)
        self._git("branch", f"branch/{tag}")
        commit = self._git("rev-parse", "HEAD")
        ref = choice([tag, f"{tag}&depth=1", f"branch/{tag}", commit, commit[:9]])
        place = choice(["git", "git", "renamed"])
        return f"git::https://{self._host}/{place}/{self._name}.git{folder}?ref={ref}"

    def _in_archive(self, version: str, files: dict[str, str], folder: str) -> str:
        choice = self._random.choice
        kind = choice(_FORMATS)
        suffix, query = choice([(f".{kind}", ""), ("", f"?archive={kind}")])
        path = f"/files/{self._name}/{len(self._site.pages)}{suffix}"
        self._site.pages[path] = 200, {}, make_archive(files, kind)
        if self._random.random() < 0.3:
            self._site.pages[f"/moved{path}"] = 302, {"Location": path}, b""
            path = f"/moved{path}"
        return choice(["", f"https://{self._host}"]) + path + folder + query

    def _git(self, *arguments: str) -> str:
        author = ("-c", "user.name=oracle", "-c", "user.email=oracle@example.com")
        command = ["git", *author, *arguments]
        return subprocess.check_output(command, cwd=self._repository, text=True).strip()


def check_registry(binaries: list[str], seeds: Iterable[int]) -> bool:
    """Return whether tfaudit fetched, for every call, what each binary installs."""
    tallies: dict[str, Counter[str]] = {binary: Counter() for binary in binaries}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site, certificate = _Site(folder), make_certificate(folder)
        with (
            serving(site.answer, certificate) as server,
            patch.dict(os.environ, _environment(folder, certificate, server.host)),
        ):
            cache = ModuleCache(folder / "cache", FetchPolicy((server.host,)))
            for seed in seeds:
                ours = {
                    call: _fetch(cache, call) for call in _Module(seed, site, server.host).calls()
                }
                _compare(seed, ours, tallies)
    for binary, tally in tallies.items():
        print(
            f"{Path(binary).name} init, {tally.total()} module calls: {tally['wrong']} wrong, "
            f"{tally['same']} with the same version and files, {tally['refused']} refused by both, "
            f"{tally['disputed']} on which the binaries differ"
        )
    return not any(tally["wrong"] for tally in tallies.values())


def _compare(seed: int, ours: _Outcomes, tallies: dict[str, Counter[str]]) -> None:
    # Apart, since a refusal makes the binary install the others again.
    refused = [call for call, outcome in ours.items() if isinstance(outcome, str)]
    fetched = [call for call in ours if call not in refused]
    theirs = {binary: _init(binary, fetched) | _init(binary, refused) for binary in tallies}
    for binary, real in theirs.items():
        for call in ours:
            verdict = _verdict(ours[call], real[call], [each[call] for each in theirs.values()])
            tallies[binary][verdict] += 1
            if verdict not in ("same", "refused"):
                print(f"seed {seed}: {verdict}: {call}\n  tfaudit: {_shown(ours[call])}")
                print(f"  {Path(binary).name}: {_shown(real[call])}")


def _verdict(
    ours: _Installed | str, real: _Installed | str, all_real: Iterable[_Installed | str]
) -> str:
    if isinstance(ours, str) and isinstance(real, str):
        return "refused"
    if ours == real:
        return "same"
    # Where only one binary installs the module, code that works is written for that one.
    return "disputed" if isinstance(real, str) and ours in all_real else "wrong"


def _environment(folder: Path, certificate: Path, host: str) -> dict[str, str]:
    (folder / "cli.tfrc").write_text(f'credentials "{host}" {{\n  token = "{_TOKEN}"\n}}\n')
    return {
        "TF_CLI_CONFIG_FILE": str(folder / "cli.tfrc"),
        "SSL_CERT_FILE": str(certificate),
        "GIT_SSL_CAINFO": str(certificate),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "CHECKPOINT_DISABLE": "1",
        "no_proxy": "127.0.0.1",
        "NO_PROXY": "127.0.0.1",
    }


def _fetch(cache: ModuleCache, call: _Call) -> _Installed | str:
    try:
        module = cache.fetch(*call)
    except FetchError as error:
        return error.reason
    is_from_registry = "://" not in call.source
    files = _files(module.root / module.folder)
    return _Installed(module.version if is_from_registry else None, files)


def _init(binary: str, calls: list[_Call]) -> _Outcomes:
    """Return what the binary installs for each call, or its error."""
    if not calls:
        return {}
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for number, call in enumerate(calls):
            arguments = (f'{key} = "{value}"\n' for key, value in call._asdict().items() if value)
            text = f'module "call_{number}" {{\n{"".join(arguments)}}}\n'
            (root / f"call_{number}.tf").write_text(text)
        command = [binary, "init", "-backend=false", "-input=false", "-no-color"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
        if not done.returncode:
            manifest = json.loads((root / ".terraform/modules/modules.json").read_text())
            return {
                calls[int(found[1])]: _Installed(each.get("Version"), _files(root / each["Dir"]))
                for each in manifest["Modules"]
                if (found := _CALL.match(each["Key"]))
            }
    errors: _Outcomes = {
        calls[int(found[1])]: " ".join(error.split())
        for error in done.stderr.split("Error: ")
        if (found := _CALL.search(error))
    }
    if not errors and len(calls) == 1:
        return {calls[0]: " ".join(done.stderr.split())}
    if not errors:  # Some errors name no call.
        return {call: _init(binary, [call])[call] for call in calls}
    return errors | _init(binary, [call for call in calls if call not in errors])


def _files(folder: Path) -> dict[str, bytes]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    # Terraform leaves git's own files out when it copies a package that it has already.
    kept = (path for path in paths if not {".git", ".gitattributes"} & set(path.parts))
    return {str(path): (folder / path).read_bytes() for path in kept}


def _shown(outcome: _Installed | str) -> str:
    if isinstance(outcome, str):
        return outcome[:400]
    return (
        f"{outcome.version}, {len(outcome.files)} files, main.tf {outcome.files.get('main.tf')!r}"
    )
