import shlex
from datetime import date

import polars as pl
import pytest

from pipeline.analysis.documents import RecentDocuments
from pipeline.config import Config
from pipeline.hcl.parser import parse
from pipeline.ingest import scheduler
from pipeline.ingest.extractor import Extractor
from pipeline.ingest.history import jobs, mining
from pipeline.ingest.store import last_ingest
from tests.support.commits import KEYED_NAMES, NAMES, names
from tests.support.git import GitRepo


def no_groups(project):
    return []


class History:
    def __init__(self, data_dir):
        self.data_dir, self.examined = data_dir, []

    def run(self, source, since="2026-01-01", digest="one", **options):
        """The commits with a shift. `examined` holds those that this run looked at."""
        self.examined.clear()
        options |= {"history_since": since and date.fromisoformat(since)}
        extractor = Extractor(no_groups, None, digest)
        scheduler.ingest_all(Config(), [str(source)], self.data_dir, extractor=extractor, **options)
        assert self.column("repos", "status") == ["ok"]
        return self.column("shift_facts", "commit_sha")

    def column(self, table, name):
        paths = last_ingest(self.data_dir).files.get(table, ())
        return [cell for path in paths for cell in pl.read_parquet(path)[name]]


@pytest.fixture
def history(tmp_path, monkeypatch):
    found, examine = History(tmp_path / "data"), jobs.examine

    def spy(before, after):
        found.examined.append(after.tree.sha)
        return examine(before, after)

    monkeypatch.setattr(jobs, "examine", spy)
    return found


@pytest.fixture
def repo(tmp_path):
    files = {"app/main.tf": NAMES, "app/n.tf": names("abcde")}
    return GitRepo(tmp_path / "repo", files, date="2026-01-10")


def edit(repo, letters, day):
    return repo.commit({"app/n.tf": names(letters)}, date=f"2026-{day}")


def test_each_commit_is_examined_once(history, repo, monkeypatch):
    first, second = edit(repo, "bcde", "02-01"), edit(repo, "cde", "03-01")
    assert history.run(repo, "2026-02-15") == history.examined == [second]
    with monkeypatch.context() as quiet:
        quiet.delattr(mining, "_first_parents")
        assert (history.run(repo, "2026-02-16"), history.examined) == ([second], [])
    assert (history.run(repo), history.examined) == ([first, second], [first])
    assert (history.run(repo, "2026-03-02"), history.examined) == ([], [])
    assert history.run(repo, None) == []
    third = edit(repo, "de", "04-01")
    assert (history.run(repo), history.examined) == ([first, second, third], [third])
    assert history.run(repo, digest="two") == history.examined == [first, second, third]


def test_a_damaged_memory_is_made_again(history, repo):
    first = edit(repo, "bcde", "02-01")
    history.run(repo)
    next((history.data_dir / "commits").iterdir()).write_text("[")
    edit(repo, "bcdef", "03-01")
    assert history.run(repo) == [first]


def test_a_force_push_drops_the_commits_that_are_gone(history, repo):
    kept, dropped = edit(repo, "bcde", "02-01"), edit(repo, "cde", "03-01")
    assert history.run(repo.url) == [kept, dropped]
    repo.git("reset", "--hard", kept)
    appended = edit(repo, "bcdef", "03-02")
    assert (history.run(repo.url), history.examined) == ([kept], [appended])


def test_a_merge_stands_for_its_branch(history, repo):
    repo.git("switch", "--create", "topic")
    edit(repo, "bcde", "02-01")
    edit(repo, "cde", "02-02")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--message", "Merge", "topic", date="2026-02-03")
    assert history.run(repo) == [repo.head]


def test_a_wrong_clock_hides_no_earlier_commit(history, repo):
    first = edit(repo, "bcde", "02-01")
    repo.commit(date="2001-01-01")
    assert history.run(repo) == [first]


def test_a_subfolder_has_its_own_paths(history, repo):
    repo.commit({"new/main.tf": NAMES + names("ab")}, date="2026-01-20")
    edit(repo, "bcde", "02-01")
    shift = repo.commit({"new/main.tf": NAMES + names("b")}, date="2026-03-01")
    assert history.run(repo.path / "new") == [shift]
    assert history.column("shift_facts", "path") == ["main.tf"]
    assert history.column("history_gaps", "reason") == []


def test_a_backdated_run_sees_no_later_commit(history, repo):
    first, _ = edit(repo, "bcde", "02-01"), edit(repo, "cde", "03-01")
    assert history.run(repo, as_of=date(2026, 2, 15)) == [first]


def test_a_shallow_clone_says_where_it_ends(history, repo, tmp_path, caplog):
    first, second = edit(repo, "bcde", "02-01"), edit(repo, "cde", "03-01")
    clone = repo.clone_bare(tmp_path / "shallow.git", "--depth=2")
    assert history.run(clone) == [second]
    assert history.column("history_gaps", "commit_sha") == [first]
    assert "1 commit" in caplog.text
    repo.git(f"--git-dir={clone}", "fetch", "--unshallow", repo.url)
    assert (history.run(clone), history.examined) == ([first, second], [first])
    assert history.column("history_gaps", "reason") == []


@pytest.mark.parametrize("path", ["app/n.tf", "app"])
def test_a_missing_object_is_tried_again(history, repo, path):
    first, second = edit(repo, "bcde", "02-01"), edit(repo, "cde", "03-01")
    sha = repo.git("rev-parse", f"{first}^:{path}")
    stored = repo.git_dir / "objects" / sha[:2] / sha[2:]
    hidden = stored.rename(repo.git_dir / "hidden")
    assert history.run(repo) == [second]
    assert "missing from the clone" in history.column("history_gaps", "reason")[0]
    hidden.rename(stored)
    assert history.run(repo) == [first, second]


@pytest.mark.parametrize(
    ("path", "source"),
    [("n.json", 'jsondecode(file("n.json"))'), ("terraform.tfvars.json", "var")],
)
def test_a_missing_file_of_values_is_tried_again(history, tmp_path, path, source):
    code = f'variable "names" {{}}\nlocals {{\n  names = {source}.names\n}}\n{NAMES}'
    files = {"main.tf": code, path: '{"names": ["a", "b"]}'}
    repo = GitRepo(tmp_path / "values", files, date="2026-01-10")
    sha = repo.git("rev-parse", f"HEAD:{path}")
    shift = repo.commit({path: '{"names": ["b"]}'}, date="2026-02-01")
    stored = repo.git_dir / "objects" / sha[:2] / sha[2:]
    hidden = stored.rename(repo.git_dir / "hidden")
    assert history.run(repo) == []
    assert history.column("history_gaps", "reason")[0].startswith(path)
    hidden.rename(stored)
    assert history.run(repo) == [shift]


def test_a_job_that_fails_costs_only_the_commit_to_blame(history, repo, monkeypatch):
    first, second, third = (edit(repo, "abcde"[n:], f"0{n}-20") for n in (1, 2, 3))
    run = jobs.CommitBatch.__call__

    def fragile(job, context):
        if second in [step.sha for step in job.commits]:
            raise MemoryError("asked to")
        return run(job, context)

    monkeypatch.setattr(jobs.CommitBatch, "__call__", fragile)
    assert history.run(repo) == [first, third]
    assert history.column("history_gaps", "commit_sha") == [second]


def test_workers_share_a_repository(history, repo, monkeypatch):
    monkeypatch.setattr(scheduler, "TINY_WORK_FILES", 0)
    monkeypatch.setattr(mining, "BATCH_COMMITS", 1)
    commits = [edit(repo, "bcde", "02-01"), edit(repo, "cde", "03-01")]
    assert (history.run(repo, jobs=2), history.examined) == (commits, [])


def test_the_least_recently_used_parse_makes_room():
    documents, document = RecentDocuments(12), parse(b"a = 1\n")
    documents["old"] = documents["unused"] = document
    documents.get("old")
    documents["new"] = document
    assert list(documents) == ["old", "new"]


def test_incidents_are_worded_and_feed_the_rank(audit, repo):
    awkward = names(["it's", "b"])
    repo.commit({"calm/main.tf": NAMES + names("cde")}, date="2026-01-11")
    repo.commit({f"{f}/main.tf": NAMES + awkward for f in ("old", "new")}, date="2026-01-12")
    edit(repo, "cde", "02-01")
    repo.commit({"old/main.tf": KEYED_NAMES + awkward}, date="2026-02-02")
    repo.commit({"new/main.tf": KEYED_NAMES + awkward}, date="2026-05-20")
    audit.run(repo, on="2026-06-01")

    shift, old, new = audit.objects("SELECT * FROM incidents ORDER BY committed_at")
    assert (shift["kind"], shift["instances_affected"]) == ("index_shift", 3)
    assert "moved 3 surviving elements of local.names" in shift["message"]
    assert (old["kind"], old["instances_affected"], old["advice"]) == ("unmoved_migration", 2, None)
    assert "Git cannot show whether anyone ran `terraform state mv`" in new["message"]
    assert 'from = terraform_data.a[0]\n  to   = terraform_data.a["it\'s"]' in new["advice"]
    commands = [line for line in new["advice"].splitlines() if line.startswith("terraform")]
    assert [shlex.split(command)[3:] for command in commands] == [
        ["terraform_data.a[0]", 'terraform_data.a["it\'s"]'],
        ["terraform_data.a[1]", 'terraform_data.a["b"]'],
    ]
    ranked = audit.rows("SELECT path, score_history > 0 FROM findings ORDER BY rank")
    assert ranked == [("app/main.tf", True), ("calm/main.tf", False)]
