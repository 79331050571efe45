"""A secret in a file that does not parse or evaluate is quoted nowhere."""

import re

from tests.support.cli import tfaudit
from tests.support.git import write_files

QUOTED = re.compile(r".{0,60}(?:hunter2|8675309).{0,30}")
VALUES = [
    "hunter2",
    "hunter2.x",
    "1 hunter2",
    '"a"hunter2"',
    "'hunter2'",
    '"hunter2',
    '"${hunter2}"',
    '"%{hunter2}"',
    '"${a hunter2}"',
    "<<hunter2\nb",
    "1.8675309.2",
    "a.8675309.2",
    "8675309hunter2",
    "[1][8675309]",
    '{ a = 1 }["hunter2"]',
    '"hunter2" + 1',
]
JSON = ['{"l": hunter2}', '{"l": 1 "hunter2"}', '{"l" 8675309}', "hunter2", '{"l": ["hunter2" 1]}']
DATA = {
    "jsondecode(file(%s))": '{"a": hunter2}',
    "yamldecode(file(%s))": "a: !hunter2 b\nc: *hunter2",
    "csvdecode(file(%s))": 'a\n"hunter2"x"',
    "[templatefile(%s, {})]": "a${hunter2}",
    "[templatefile(%s, { a = 1 })]": "${a hunter2}",
    "[file(file(%s))]": "-----BEGIN KEY-----\nhunter2\n",
}
BLOCK = 'resource "terraform_data" "a" {\ncount = length(%s)\ninput = %s[count.index]\n}\n'
MAIN = 'variable "l" {}\n' + BLOCK % ("var.l", "var.l")


def broken_folders():
    for value in VALUES:
        yield {"main.tf": MAIN, "terraform.tfvars": f"l = {value}\n"}
        yield {"main.tf": MAIN, "terragrunt.hcl": f"inputs = {{\nl = {value}\n}}\n"}
        yield {"main.tf": f"locals {{\npassword = {value}\n}}\n"}
    for text in JSON:
        yield {"main.tf": MAIN, "terraform.tfvars.json": text, "other.tf.json": text}
    for call, text in DATA.items():
        local = "locals {\nl = %s\n}\n" % (call % '"data"')
        yield {"main.tf": local + BLOCK % ("local.l", "local.l"), "data": text}


def test_no_table_report_or_log_quotes_a_secret(audit, tmp_path):
    files = {f"d{n}/{p}": t for n, each in enumerate(broken_folders()) for p, t in each.items()}
    repo = write_files(tmp_path / "net", files)
    empty = write_files(tmp_path / "empty", {"main.tf": ""})
    results = [audit.run(repo, "--jobs", "1"), audit.call("diff", empty, repo, status=3)]
    results.append(tfaudit("fix", repo, cwd=audit.folder))
    assert audit.rows("SELECT count(*) > 30 FROM files WHERE status = 'failed'") == [(True,)]
    texts = [result.stdout + result.stderr for result in results]
    texts += [p.read_text(errors="replace") for p in audit.reports.rglob("*") if p.is_file()]
    for (table,) in audit.rows("SHOW TABLES"):
        texts += [f"{table} {row}" for row in audit.rows(f'FROM "{table}"')]
    lines = [
        line
        for text in texts
        for line in text.splitlines()
        if "hunter2" in line or "8675309" in line
    ]
    assert {found for line in lines for found in QUOTED.findall(line)} == set()
