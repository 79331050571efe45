"""Made-up Terraform. No two repositories share a file, so no cache by content can help."""

from __future__ import annotations

import json
from pathlib import Path
from random import Random

from tools.bench.clones import Clone, create

_QUEUES = """\
variable "names" {
  type = list(string)
}

resource "aws_sqs_queue" "TEAM" {
  count = length(var.names)
  name  = "TEAM-${var.names[count.index]}"
}

resource "aws_sqs_queue_policy" "TEAM" {
  count     = length(var.names)
  queue_url = aws_sqs_queue.TEAM[count.index].id
  policy    = jsonencode({ Statement = [{ Resource = aws_sqs_queue.TEAM[count.index].arn }] })
}
"""
_BUCKETS = """\
resource "aws_s3_bucket" "TEAM" {
  for_each = toset(var.buckets)
  bucket   = "TEAM-${each.key}"
  tags     = merge(local.tags, { Name = each.key })
}

resource "aws_s3_bucket_versioning" "TEAM" {
  for_each = aws_s3_bucket.TEAM
  bucket   = each.value.id
  versioning_configuration {
    status = "Enabled"
  }
}
"""
_ROOT = """\
variable "buckets" {
  type = list(string)
}

locals {
  tags = { Team = "TEAM" }
}

module "queues" {
  source = "../modules/queues"
  names  = NAMES
}
"""


def generate(folder: Path, repositories: int) -> list[Clone]:
    """Each has a root with two environments, a module, and a second commit that shifts a list."""
    clones = [create(folder / f"team{number:04}.git") for number in range(repositories)]
    for clone in clones:
        team, random = clone.name, Random(clone.name)
        names = _names(random, random.randint(3, 9))
        files = {"modules/queues/main.tf": _QUEUES, "live/buckets.tf": _BUCKETS}
        files = {path: text.replace("TEAM", team) for path, text in files.items()}
        for environment in ("staging", "production"):
            files[f"live/{environment}.tfvars"] = f"buckets = {json.dumps(_names(random, 4))}\n"
        for listed in (names, names[1:]):
            root = _ROOT.replace("TEAM", team).replace("NAMES", json.dumps(listed))
            clone.commit(files | {"live/main.tf": root})
    return clones


def generate_callers(folder: Path, calls: int, versions: int) -> tuple[Clone, Path]:
    """A repository with a root for each call, and a mirror with the module's versions."""
    module = create(folder / "mirror" / "example+queues.git")
    for version in range(versions):
        module.commit({"main.tf": _QUEUES.replace("TEAM", f"release{version}")})
        module.git("tag", f"v1.0.{version}")
    caller, random, roots = create(folder / "callers.git"), Random(calls), {}
    for call in range(calls):
        source = f"github.com/example/queues?ref=v1.0.{call % versions}"
        root = _ROOT.replace("../modules/queues", source).replace("TEAM", f"team{call}")
        roots[f"team{call}/main.tf"] = root.replace("NAMES", json.dumps(_names(random, 4)))
    caller.commit(roots)
    return caller, module.path.parent


def write_list(folder: Path, length: int) -> tuple[Path, Path]:
    """A root with two chained blocks over one list, before and after its first element goes."""
    names = _names(Random(length), length)
    before, after = folder / "before", folder / "after"
    for side, listed in ((before, names), (after, names[1:])):
        side.mkdir(parents=True)
        (side / "main.tf").write_text(_QUEUES.replace("TEAM", "jobs"))
        (side / "terraform.tfvars").write_text(f"names = {json.dumps(listed)}\n")
    return before, after


def _names(random: Random, number: int) -> list[str]:
    return [f"n{each:06x}" for each in random.sample(range(16**6), number)]
