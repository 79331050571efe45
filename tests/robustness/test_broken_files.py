"""Whichever file of an organisation breaks, and however, no finding is fixed, new or regraded.

Each file is broken in a copy of the organisation of its own, so that one run tries them all.
It is broken in one way, then in another, and then mended.
"""

import os
import random
from datetime import date, timedelta
from itertools import count

from tests.support.drift import drifting
from tests.support.git import write_files


def buckets(name, collection, field=""):
    return f"""resource "aws_s3_bucket" "{name}" {{
  count  = length({collection})
  bucket = {collection}[count.index]{field}
}}
"""


def call(name, source, names):
    return f'module "{name}" {{\n  source = "{source}"\n  names = {names}\n}}\n'


NAMES = '["ash", "birch", "cedar"]'
VARIABLE = 'variable "names" {\n  type = list(string)\n  default = []\n}\n'
NUMBERED = 'output "numbered" {\n  value = { for i, name in var.names : i => name }\n}\n'
KEYED = 'resource "aws_s3_bucket" "%s" {\n  for_each = %s\n  bucket = each.value\n}\n'
LIBRARY = "git::https://git.example/ORG/library.git//"
DATA = """locals {
  csv  = csvdecode(file("${path.module}/data/users.csv"))
  json = jsondecode(file("data/teams.json"))
  yaml = [for name in fileset("sites", "*.yaml") : yamldecode(file("sites/${name}"))]
  made = jsondecode(templatefile("${path.module}/zones.tftpl", { prefix = "z" }))
}
"""
ORGANISATION = {
    "library/buckets/main.tf": VARIABLE + buckets("shared", "var.names"),
    "library/numbers/main.tf": VARIABLE + NUMBERED,
    "app/between/main.tf": VARIABLE + NUMBERED,
    "app/inner/main.tf": VARIABLE + buckets("inner", "var.names"),
    "app/prod/calls.tf": call("between", "../between", "var.names")
    + call("inner", "../inner", "var.names")
    + call("numbers", f"{LIBRARY}numbers", NAMES),
    "app/prod/main.tf": VARIABLE
    + KEYED % ("near", "module.between.numbered")
    + KEYED % ("far", "module.numbers.numbered")
    + buckets("overridden", "var.names"),
    "app/prod/override.tf": 'resource "aws_s3_bucket" "overridden" {\n  bucket_prefix = "x"\n'
    + '  bucket = "x-${count.index}"\n}\n',
    "app/prod/terraform.tfvars": f"names = {NAMES}\n",
    "app/staged/main.tf": VARIABLE + buckets("staged", "var.names"),
    "app/staged/envs/prod.tfvars.json": f'{{"names": {NAMES}}}\n',
    "app/live/main.tf": DATA
    + buckets("csv", "local.csv", ".name")
    + buckets("json", "local.json")
    + buckets("yaml", "local.yaml[0].names")
    + buckets("made", "local.made"),
    "app/live/data/users.csv": 'name,team\n"ada",x\n"bo",y\n"cy",z\n',
    "app/live/data/teams.json": NAMES,
    "app/live/sites/main.yaml": f"names: {NAMES}\n",
    "app/live/zones.tftpl": '["${prefix}-a", "${prefix}-b", "${prefix}-c"]\n',
    "units/prod/main.tf": call("buckets", f"{LIBRARY}buckets", NAMES),
    "units/module/main.tf": VARIABLE + buckets("unit", "var.names"),
    "units/live/root.hcl": "inputs = {\n  names = yamldecode("
    + 'file("${get_terragrunt_dir()}/n.yaml"))\n}\n',
    "units/live/prod/n.yaml": NAMES,
    "units/live/prod/terragrunt.hcl": 'include {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    + 'terraform {\n  source = "../../module"\n}\n',
}
STATE = "SELECT fingerprint, severity, confidence, score, message FROM findings ORDER BY ALL"
# Advice quotes the fix, which is not offered while a file that may call the module is unread.
ADVICE = """
    SELECT fingerprint, advice FROM findings
    WHERE stale OR fix_reason IS DISTINCT FROM 'unread-caller'
"""


def syntax_error(path, text, chance):
    path.write_text(text + chance.choice(['\n"${ ]{\n', '\n}"${ [\n']))


def truncation(path, text, chance):
    """Cut inside a string. A cut that leaves a valid file cannot be told from an edit."""
    openings = [at for at, character in enumerate(text) if character == '"'][::2]
    path.write_text(text[: chance.choice(openings) + 2])


def junk(path, text, chance):
    path.write_bytes(b"\0\xff" + chance.randbytes(200))


def unreadable(path, text, chance):
    """Permissions do not stop root, who may be running this."""
    path.unlink()
    if chance.random() < 0.5:
        os.mkfifo(path)
    else:
        path.symlink_to("/nowhere")


def test_no_broken_file_changes_a_finding(audit, tmp_path):
    chance, days = random.Random(13), (date(2026, 3, 1) + timedelta(n) for n in count())
    victims, sources = {}, []
    for number, victim in enumerate(ORGANISATION):
        org = f"org{number}"
        files = {path: text.replace("ORG", org) for path, text in ORGANISATION.items()}
        write_files(tmp_path / org, files | {"app/apart/main.tf": drifting("apart")})
        victims[org] = tmp_path / org / victim, files[victim]
        for repo in ("library", "app", "units"):
            sources.append(f'{{ location = "{tmp_path / org / repo}", name = "{org}/{repo}" }}')
    audit.configure(f"sources = [{', '.join(sources)}]")

    def run(status):
        audit.run("--jobs", 1, "--no-history", "--strict", on=next(days), status=status)

    run(0)
    sound, advice = audit.rows(STATE), set(audit.rows(ADVICE))
    found = audit.rows("SELECT DISTINCT split_part(address, '.', 2) FROM findings ORDER BY 1")
    assert " ".join(name for (name,) in found) == (
        "apart csv far inner json made near shared staged unit yaml"
    )
    ways = {org: chance.sample([syntax_error, truncation, junk, unreadable], 2) for org in victims}
    for damage in (True, True, False):
        for org, (path, text) in victims.items():
            path.unlink()
            path.write_text(text)
            if damage:
                ways[org].pop()(path, text, chance)
        run(3 if damage else 0)
        assert audit.rows("SELECT repo, address, event FROM finding_events WHERE run_id > 1") == []
        assert audit.rows(STATE) == sound
        assert set(audit.rows(ADVICE)) <= advice
        failed = audit.rows("SELECT repo || '/' || path FROM files WHERE status = 'failed'")
        expected = [(str(path.relative_to(tmp_path)),) for path, _ in victims.values() if damage]
        assert sorted(failed) == sorted(expected)
        stale = audit.rows("SELECT split_part(repo, '/', 1), address FROM findings WHERE stale")
        assert {org for org, _ in stale} == set(victims if damage else ())
        assert "terraform_data.apart" not in {address for _, address in stale}
