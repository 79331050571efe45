"""Files as people save them give the findings of clean ones, or are refused by name."""

import json

import pytest

from tests.support.cli import Audit
from tests.support.drift import drifting
from tests.support.git import write_files
from tests.support.hostile import counted

NAMES = ["ash", "birch", "cedar"]
JSON_BLOCK = {"count": "${length(var.more)}", "input": "${var.more[count.index]}"}
CLEAN = {
    "main.tf": 'variable "names" {}\nvariable "more" {}\n'
    + counted("var.names", "tfvars")
    + counted('jsondecode(file("${path.module}/data.json")).names', "json")
    + counted('yamldecode(file("${path.module}/data.yaml")).names', "yaml")
    + counted('csvdecode(file("${path.module}/data.csv"))', "csv")
    + drifting("waived", above="# tfaudit:ignore index-drift expires=2999-01-01 by design"),
    "more.tf.json": json.dumps({"resource": {"terraform_data": {"tf_json": JSON_BLOCK}}}, indent=2),
    "terraform.tfvars": f"# Names\nnames = [\n  {json.dumps(NAMES)[1:-1]}\n]\n",
    "more.auto.tfvars.json": json.dumps({"more": NAMES}, indent=2) + "\n",
    "data.json": json.dumps({"other": 1, "names": NAMES}, indent=2) + "\n",
    "data.yaml": "# Names\nother: 1\nnames:\n- ash\n- birch\n- cedar\n",
    "data.csv": "name,size\nash,1\nbirch,2\ncedar,3\n",
    "CODEOWNERS": "* @example/platform\n# Owners\n*.json  @example/tools\n",
}
SAVED = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "no-final-newline": lambda data: data.rstrip(b"\n"),
    "blank-lines-at-the-end": lambda data: data + b"\n\n",
    "tabs": lambda data: data.replace(b"  ", b"\t"),
    "latin-1-comment": lambda data: (
        data.replace(b"# Names", b"# caf\xe9")
        .replace(b"# Owners", b"# caf\xe9")
        .replace(b'"names" {}', b'"names" {} # caf\xe9')
    ),
    "réseau 網": lambda data: data,
}
REFUSED = {
    "utf16.tf": ("UTF-16", drifting("a").encode("utf-16")),
    "utf16.tf.json": ("UTF-16", "{}".encode("utf-16")),
    "utf16.tfvars": ("UTF-16", "a = 1".encode("utf-16")),
    "merge.tf": ("merge", "<<<<<<< HEAD\nlocals {}\n=======\n>>>>>>> topic\n"),
    "merge.tf.json": ("merge", "{\n<<<<<<< HEAD\n=======\n>>>>>>> topic\n}\n"),
    "lfs.tf": ("LFS", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"),
    "template.tf": ("template", "{% for name in names %}\nlocals {}\n{% endfor %}\n"),
    "large.tf": ("limit", "#" * 5_000_001),
}
FINDINGS = """
    SELECT rule, path, line, address, severity, confidence, score, message, advice, owner, status,
        collection_path, collection_line
    FROM findings WHERE repo = '{}' ORDER BY address
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("saved"))
    repos = {
        name: {path: save(text.encode()) for path, text in CLEAN.items()}
        for name, save in SAVED.items()
    }
    repos["clean"] = CLEAN
    repos["refused"] = {f"{name}.d/{name}": content for name, (_, content) in REFUSED.items()}
    repos["accents"] = {"réseau 網/é.tf": drifting("forêt"), "CODEOWNERS": "é.tf @example/équipe"}
    for name, files in repos.items():
        write_files(audit.folder / name, files)
    config = f'# café\nsources = {json.dumps(list(repos))}\n[severity]\n\tindex-drift = "high"'
    content = b"\xef\xbb\xbf" + config.replace("\n", "\r\n").encode("latin-1")
    write_files(audit.folder, {"tfaudit.toml": content})
    audit.result = audit.run()
    return audit


def test_the_clean_files_are_all_read(saved):
    query = """
        SELECT address[16:], severity, owner, status, collection_path, impacts.elements
        FROM findings, (SELECT repetition_id, elements FROM impacts) AS impacts
        WHERE repo = 'clean' AND findings.repetition_id = impacts.repetition_id ORDER BY 1
    """
    assert saved.rows(query) == [
        ("csv", "high", "@example/platform", "new", "data.csv", 3),
        ("json", "high", "@example/platform", "new", "data.json", 3),
        ("tf_json", "high", "@example/tools", "new", "more.auto.tfvars.json", 3),
        ("tfvars", "high", "@example/platform", "new", "terraform.tfvars", 3),
        ("waived", "high", "@example/platform", "waived", "main.tf", 3),
        ("yaml", "high", "@example/platform", "new", "data.yaml", 3),
    ]


@pytest.mark.parametrize("way", SAVED)
def test_the_findings_are_those_of_clean_files(saved, way):
    assert saved.rows(FINDINGS.format(way)) == saved.rows(FINDINGS.format("clean"))


@pytest.mark.parametrize("way", SAVED)
def test_saving_again_plans_nothing(saved, way):
    result = saved.call("diff", "clean", way, "--format", "json")
    assert json.loads(result.stdout)["changes"] == []


def test_names_and_paths_need_not_be_ascii(saved):
    assert saved.rows("SELECT path, address, owner FROM findings WHERE repo = 'accents'") == [
        ("réseau 網/é.tf", "terraform_data.forêt", "@example/équipe")
    ]


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_configuration_is_named(saved, name):
    [(status, error)] = saved.rows(
        f"SELECT status, error FROM files WHERE path = '{name}.d/{name}'"
    )
    assert status == "failed"
    assert REFUSED[name][0] in error


def test_a_warning_gives_the_line_once(saved):
    [warning] = [line for line in saved.result.stderr.splitlines() if "/merge.tf.json:" in line]
    assert "merge.tf.json:2: " in warning
    assert "line 2" not in warning


def test_diff_does_not_take_an_unreadable_file_for_a_deleted_one(audit, tmp_path):
    before = write_files(tmp_path / "before", {"main.tf": drifting("a")})
    after = write_files(tmp_path / "after", {"main.tf": drifting("a").encode("utf-16")})
    result = audit.call("diff", before, after, "--format", "json", status=3)
    assert "UTF-16" in result.stdout + result.stderr
    assert {change["action"] for change in json.loads(result.stdout)["changes"]} <= {"unknown"}
