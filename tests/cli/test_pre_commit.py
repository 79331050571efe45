import os
import subprocess
import sys

import pytest
import yaml

from tests.support.cli import PROJECT
from tests.support.git import GitRepo, write_files
from tests.support.plans import block, resource

USERS = block('variable "names"', "default = @") + resource(
    "user", "count = length(var.names); triggers_replace = var.names[count.index]"
)


def users(names):
    return {"main.tf": USERS.replace("@", str(list(names)).replace("'", '"'))}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A repository with the hook, installed by real pre-commit but run from this environment."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    [hook] = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    assert f'{hook["entry"]} = "pipeline.cli.pre_commit:main"' in (
        (PROJECT / "pyproject.toml").read_text()
    )
    entry = f"{sys.executable} -c 'from pipeline.cli.pre_commit import main; main()'"
    config = {
        "repos": [{"repo": "local", "hooks": [hook | {"language": "system", "entry": entry}]}]
    }
    repo = GitRepo(tmp_path / "repo", users("abc") | {".pre-commit-config.yaml": yaml.dump(config)})
    assert pre_commit(repo, "install").returncode == 0
    return repo


def pre_commit(repo, *arguments):
    command = [sys.executable, "-m", "pre_commit", *arguments]
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True)


def commit(repo, *options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "commit", "-m", "Edit", *options]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, text=True)


def test_a_commit_that_shifts_is_refused(repo):
    write_files(repo.path, users("ac"))
    refused = commit(repo, "--all")
    assert refused.returncode == 1
    assert "terraform_data.user[1] will be replaced" in refused.stderr


def test_only_what_is_staged_counts(repo):
    write_files(repo.path, users("abcd"))
    repo.git("add", "main.tf")
    write_files(repo.path, users("bcd") | {"untracked.auto.tfvars": 'names = ["c"]'})
    assert commit(repo).returncode == 0


def test_a_range_of_commits_is_judged_as_one_edit(repo):
    base = repo.head
    write_files(repo.path, users("ac"))
    assert commit(repo, "--all", "--no-verify").returncode == 0
    done = pre_commit(repo, "run", "--from-ref", base, "--to-ref", "HEAD")
    assert (done.returncode, "The gate fails" in done.stdout) == (1, True)
