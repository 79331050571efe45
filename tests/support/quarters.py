"""A small organisation's year, audited through the command line, with a little of everything.

2025Q4  backdated; the first run
2026Q1  no runs
2026Q2  live: opened, fixed, waived; a repository added
2026Q3  live: reopened, a waiver lapsed, a rule added, a severity changed, a repository dropped,
        one renamed, one unreadable, an incident
2026Q4  live: renames, fixes and a late incident, none of which may change the earlier reports

`year.in_september` is an Audit of the warehouse as it was before that last run.
"""

from functools import cache

from tests.support.cli import Audit
from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo, write_files
from tests.support.nights import snapshot

ODD_REASON = '=HYPERLINK("http://example.com") <script>alert(1)</script> | **bold** [a](b)'
ODD_OWNER = "<r>&</r>"
OWN_RULE = """
SELECT repo, module_dir, path, line, address, 'medium' AS severity, 'high' AS confidence,
    'Names say <what> a thing is.' AS message, 'Rename it.' AS advice
FROM resources WHERE name = 'misc'
"""
_STYLE_NOTE = """
variable "a" { type = bool }
variable "b" { type = bool }
variable "c" { type = bool }
resource "terraform_data" "misc" {
  count = var.a && var.b && !var.c ? 1 : 0
}
"""
_BUCKETS = """
locals {
  buckets = ["logs", "media", "backups"]
}
resource "aws_s3_bucket" "store" {
  count  = length(local.buckets)
  bucket = local.buckets[count.index]
}
resource "aws_s3_bucket_versioning" "store" {
  count  = length(local.buckets)
  bucket = aws_s3_bucket.store[count.index].id
}
"""
_PINNED = 'output "first" {\n  value = terraform_data.zones[0].id\n}\n'


def _waived(name, rest):
    return drifting(name, above=f"# tfaudit:ignore index-drift {rest}")


def audited_year(tmp_path_factory):
    """Made once for all the tests, which must not run further audits in it."""
    return _year_in(tmp_path_factory.getbasetemp() / "year")


@cache
def _year_in(folder):
    return Year(folder)


class Year:
    def __init__(self, folder):
        self.audit = Audit(folder / "audit")
        network = {f"{name}.tf": drifting(name) for name in ("zones", "routes", "peers", "acls")}
        network |= {"CODEOWNERS": "* @example/network\n", "misc.tf": _STYLE_NOTE, "out.tf": _PINNED}
        network["live/main.tf"] = 'module "all" {\n  source = "./.."\n}\n'
        self.network = GitRepo(folder / "network", network, date="2025-11-03")
        storage = {"prod/main.tf": _BUCKETS, "queues/main.tf": drifting("queues")}
        self.storage = GitRepo(folder / "storage", storage, date="2025-11-04")
        legacy = {"main.tf": drifting("hosts"), "users.tf": _waived("users", "Frozen")}
        self.legacy = GitRepo(folder / "legacy", legacy, date="2025-11-05")
        self.apps = GitRepo(folder / "apps", {"main.tf": drifting("apps")}, date="2026-05-01")
        self._first_half()
        self._third_quarter()
        self.in_september = snapshot(self.audit, folder / "september")
        self._fourth_quarter()

    def _run(self, day, repos, *options, settings="", status=0):
        """A repository is a GitRepo, or the keys of its entry in the config."""
        entries = [r if isinstance(r, str) else f'location = "{r}"' for r in repos]
        sources = ", ".join(f"{{ {entry} }}" for entry in entries)
        self.audit.configure(f"sources = [{sources}]\n{settings}")
        self.audit.run("--jobs", 1, *options, on=day, status=status)

    def _first_half(self):
        repos = [self.network, self.storage, self.legacy]
        self._run("2026-04-09", repos, "--as-of", "2025-12-31")
        self.network.commit(
            {"routes.tf": keyed("routes"), "dns.tf": drifting("dns")}, date="2026-04-01"
        )
        self._run("2026-04-10", repos)
        changes = {
            "dns.tf": keyed("dns"),
            "peers.tf": _waived("peers", "expires=2026-07-15 Being replaced"),
            "acls.tf": _waived("acls", "Only ever appended to"),
        }
        self.network.commit(changes, date="2026-06-01")
        self._run("2026-06-30", [*repos, self.apps])

    def _third_quarter(self):
        changes = {"routes.tf": drifting("routes"), "acls.tf": None, "vpn.tf": drifting("vpn")}
        self.network.commit(changes, date="2026-07-02")
        changes = {
            "prod/main.tf": _BUCKETS.replace('"logs", ', ""),
            "queues/main.tf": _waived("queues", f"expires=2026-12-31 {ODD_REASON}"),
            "topics/main.tf": _waived("topics", "expires=2027-01-01 Not yet"),
        }
        self.storage.commit(changes, date="2026-07-10")
        self._run("2026-07-20", [self.network, self.storage, self.legacy, self.apps])

        self.network.commit({"vpn.tf": None, "new/main.tf": "resource {{"}, date="2026-09-01")
        # After the quarter's last run, so the next quarter's runs find it.
        self.apps.commit({"main.tf": drifting("apps").replace('"ash", ', "")}, date="2026-09-29")
        write_files(self.audit.folder, {"rules/vague_name.sql": OWN_RULE})
        renamed = f'location = "{self.network}", name = "core", former_names = ["network"]'
        away = self.apps.path.rename(self.apps.path.with_name("away"))
        settings = f"""
            rules_dir = "rules"
            severity = {{ pinned-index = "info" }}
            owners = [{{ repo = "storage", owner = "{ODD_OWNER}" }}]
        """
        repos = [renamed, self.storage, self.apps]
        self._run("2026-09-28", repos, settings=settings, status=3)
        away.rename(self.apps.path)

    def _fourth_quarter(self):
        self.storage.commit({"prod/main.tf": None, "queues/main.tf": None}, date="2026-10-02")
        renamed = f'location = "{self.storage}", name = "data", former_names = ["storage"]'
        self._run("2026-10-05", [renamed, self.apps, self.legacy])
