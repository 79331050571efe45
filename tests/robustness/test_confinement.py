"""An audit reads nothing outside its sources, runs nothing in them, and writes only its own."""

import json

import pytest

from tests.support.drift import drifting
from tests.support.git import GitRepo, Link, write_files
from tests.support.hostile import counted, keyed

SECRET = "kept_outside"


def reaching_out(outside):
    """Every way to name a file, aimed at the folder beside the repository."""
    paths = {"up": "${path.module}/../outside", "absolute": outside, "link": "linked"}
    blocks = [
        counted(f'jsondecode(file("{path}/names.json"))', f"file_{name}")
        + counted(f'jsondecode(templatefile("{path}/names.json", {{}}))', f"template_{name}")
        + keyed(f'fileset("{path}", "*")', f"fileset_{name}")
        for name, path in paths.items()
    ]
    sources = ["../outside", outside, "./linked", f"git::file://{outside}", "./loop/a", "./ping"]
    blocks += [f'module "m{n}" {{ source = "{source}" }}\n' for n, source in enumerate(sources)]
    return {
        "main.tf": "".join(blocks) + keyed('fileset(".", "../outside/*")') + drifting("own"),
        "linked": Link("../outside"),
        "linked.tf": Link(f"../outside/{SECRET}.tf"),
        "absolute.tf": Link(f"{outside}/{SECRET}.tf"),
        "CODEOWNERS": Link("../outside/CODEOWNERS"),
        "loop": Link("."),
        "ping": Link("pong"),
        "pong": Link("ping"),
        "self.tf": Link("self.tf"),
    }


@pytest.fixture
def outside(tmp_path):
    files = {
        f"{SECRET}.tf": drifting(SECRET),
        "names.json": json.dumps([SECRET, f"{SECRET}_2", f"{SECRET}_3"]),
        "CODEOWNERS": f"* @example/{SECRET}",
    }
    return write_files(tmp_path / "outside", files)


def test_nothing_outside_is_read(audit, tmp_path, outside):
    repo = GitRepo(tmp_path / "checkout", reaching_out(outside))
    audit.run(repo, repo.clone_bare(tmp_path / "bare.git"))

    assert audit.rows("SELECT DISTINCT path FROM files WHERE status = 'failed' ORDER BY 1") == [
        ("absolute.tf",),
        ("linked.tf",),
        ("linked/names.json",),
        ("self.tf",),
    ]
    assert audit.rows("SELECT * FROM module_calls WHERE target_dir IS NOT NULL") == []
    assert audit.rows("SELECT * FROM file_owners") == []
    assert audit.rows(f"SELECT * FROM blocks WHERE address LIKE '%{SECRET}%'") == []
    assert audit.rows(f"SELECT * FROM impacts WHERE shifts LIKE '%{SECRET}%'") == []
    assert audit.rows("SELECT count(*) FROM findings WHERE address LIKE '%.own'") == [(2,)]


def test_diff_reads_nothing_outside(audit, tmp_path, outside):
    before = write_files(tmp_path / "before", {"main.tf": ""})
    files = {path: each for path, each in reaching_out(outside).items() if ".tf" not in path[1:]}
    after = write_files(tmp_path / "after", files | {"main.tf": reaching_out(outside)["main.tf"]})
    result = audit.call("diff", before, after, "--format", "json")
    changes = json.loads(result.stdout)["changes"]
    assert {c["address"] for c in changes if c["action"] != "unknown"} == {
        f"terraform_data.own[{index}]" for index in range(3)
    }
    assert SECRET not in result.stdout


def test_no_hook_or_filter_runs(audit, tmp_path):
    attributes = "* filter=spy diff=spy\n"
    repo = GitRepo(tmp_path / "repo", {"main.tf": drifting("a"), ".gitattributes": attributes})
    repo.commit({"main.tf": drifting("a").replace('"birch", ', "")})
    witness = tmp_path / "ran"
    hooks = ("post-checkout", "reference-transaction", "post-index-change", "pre-auto-gc", "spy")
    write_files(repo.git_dir / "hooks", dict.fromkeys(hooks, f"#!/bin/sh\ntouch {witness}\n"))
    for hook in hooks:
        (repo.git_dir / "hooks" / hook).chmod(0o755)
    settings = ("filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "diff.external")
    for setting in (*settings, "core.fsmonitor", "core.pager", "uploadpack.packObjectsHook"):
        repo.git("config", setting, repo.git_dir / "hooks" / "spy")

    audit.configure(f'sources = ["{repo}", {{ location = "{repo.url}", name = "../../up" }}]')
    audit.run()
    audit.call("diff", "HEAD~1", "HEAD", "--repo", repo)

    assert audit.rows("SELECT count(*) FROM incidents") == [(2,)]
    assert not witness.exists()
    assert {path.name for path in tmp_path.iterdir()} == {"audit", "repo"}
    assert {path.name for path in audit.folder.iterdir()} == {".tfaudit", "reports", "tfaudit.toml"}


@pytest.mark.parametrize("source", ["--upload-pack=touch ran", "ext::touch ran"])
def test_a_source_that_is_a_command_is_refused(audit, source):
    assert "is refused" in audit.run("--", source, status=2).stderr
    assert not (audit.folder / "ran").exists()
