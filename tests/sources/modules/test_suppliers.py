"""Where a module is found when it is not audited, and what is said when it is not found."""

import json

import pytest

from pipeline.sources.modules.addresses import from_terragrunt, without_secrets
from pipeline.sources.modules.remote import ModuleRequest
from pipeline.sources.modules.resolver import NOT_FETCHED, ModuleResolver, OutsideModules
from pipeline.sources.snapshot import take_snapshot
from pipeline.sources.source import parse_source
from tests.support.git import GitRepo, Link, write_files
from tests.support.projects import project_of

VPC = "acme/vpc/aws"
GIT = "git::https://github.com/acme/terraform-aws-vpc.git"
MANIFEST = ".terraform/modules/modules.json"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("library"), {"main.tf": "# one"})
    repo.tag("v1.0.0")
    repo.commit({"main.tf": "# two"})
    repo.tag("v2.0.0")
    return repo


def manifest(*records):
    names = ("Key", "Source", "Version", "Dir")
    return json.dumps({"Modules": [dict(zip(names, each, strict=True)) for each in records]})


def installed(folder, source=f"registry.terraform.io/{VPC}", version="1.0.0"):
    record = ("vpc", source, version, ".terraform/modules/vpc")
    files = {MANIFEST: manifest(record), ".terraform/modules/vpc/main.tf": "# installed"}
    return write_files(folder, files)


def answer(source, version=None, project=None, mirrors=(), audited=()):
    snapshots = [take_snapshot(parse_source(str(path)), path) for path in audited]
    resolver = ModuleResolver(snapshots, outside=OutsideModules(tuple(mirrors)))
    found = resolver.remote_for(project)(ModuleRequest(source, version, ".", "vpc"))
    if isinstance(found, str):
        return found
    text = found.tree.read(f"{found.folder}/main.tf").decode()
    return found.package.supplier, found.package.version, text


def test_the_order_of_suppliers(tmp_path, library):
    clone = library.clone_bare(tmp_path / "mirror/acme+terraform-aws-vpc.git")
    places = {"project": installed(tmp_path / "app"), "mirrors": [clone.parent]}
    assert answer(VPC, "1.0.0", audited=[clone], **places) == ("audited", "1.0.0", "# one")
    assert answer(VPC, ">= 1", **places) == ("installed", "1.0.0", "# installed")
    assert answer(VPC, ">= 2", **places) == ("mirror", "2.0.0", "# two")
    assert answer("other/vpc/aws") == NOT_FETCHED


@pytest.mark.parametrize(
    "name", ["acme/terraform-aws-vpc", "github.com/acme/terraform-aws-vpc.git"]
)
def test_layouts_of_a_mirror(tmp_path, library, name):
    library.clone_bare(tmp_path / name)
    assert answer(f"{GIT}?ref=v1.0.0", mirrors=[tmp_path]) == ("mirror", "v1.0.0", "# one")


def test_the_reason_is_the_real_one(tmp_path, library):
    name = "acme+terraform-aws-vpc"
    clone = library.clone_bare(tmp_path / f"{name}.git")
    assert (
        answer(f"{GIT}?ref=v9", audited=[clone]) == f"the audited repository {name} has no ref v9"
    )
    assert (
        answer(VPC, "~> 3.0", mirrors=[tmp_path])
        == f"the mirror of {name} has no tag for version ~> 3.0"
    )
    library.clone_bare(tmp_path / "acme/terraform-aws-vpc")
    assert "matches 2 clones in the module mirror" in answer(VPC, mirrors=[tmp_path])


@pytest.mark.parametrize(
    ("recorded", "source", "version", "fits"),
    [
        (f"registry.opentofu.org/{VPC}", VPC, "~> 1.0", True),
        (f"registry.terraform.io/{VPC}", VPC, "2.0.0", False),
        (f"registry.terraform.io/{VPC}", f"{VPC}//sub", None, False),
        (f"registry.terraform.io/{VPC}", f"tf.example/{VPC}", None, False),
        (f"one.example/{VPC}", f"two.example/{VPC}", None, False),
        (f"{GIT}?ref=v1", "github.com/acme/terraform-aws-vpc?ref=v1", None, True),
        (f"{GIT}?ref=v1", f"{GIT}?ref=v2", None, False),
        ("git::ssh://git@git.example/a/b.git", "git@git.example:a/b.git", None, True),
        ("s3::https://s3.example/b/vpc.zip", "s3::https://s3.example/b/vpc.zip", None, True),
    ],
)
def test_an_installed_module_must_still_match(tmp_path, recorded, source, version, fits):
    found = answer(source, version, installed(tmp_path, recorded))
    if fits:
        assert found[2] == "# installed"
    else:
        assert found.startswith(".terraform/modules has another source or version of the module")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({MANIFEST: "{"}, f"{MANIFEST} cannot be read: Invalid JSON"),
        ({MANIFEST: '{"Modules": [{"Key": 1}]}'}, f"{MANIFEST} cannot be read: Modules 0 Key"),
        ({MANIFEST: manifest(("vpc", VPC, "1.0.0", "../outside"))}, NOT_FETCHED),
        ({MANIFEST: manifest(("vpc", VPC, "1.0.0", ".terraform/modules/gone"))}, "lacks"),
        (
            {
                MANIFEST: manifest(("vpc", VPC, "1.0.0", ".terraform/modules/link")),
                ".terraform/modules/link": Link("../../../outside"),
            },
            "lacks",
        ),
    ],
)
def test_a_bad_manifest_supplies_nothing(tmp_path, files, reason):
    write_files(tmp_path, {"outside/main.tf": ""})
    assert reason in answer(VPC, project=write_files(installed(tmp_path / "app"), files))


def test_calls_in_local_and_installed_modules_have_their_own_records(tmp_path):
    def call(name, source):
        return f'module "{name}" {{\n  source = "{source}"\n}}\n'

    inside = "live/.terraform/modules"
    records = manifest(
        ("net", "../net", "", "../net"),
        ("old", "acme/kms/aws", "1.0.0", ".terraform/modules/old"),
        ("net.vpc", f"{VPC}//modules/a", "1.0.0", ".terraform/modules/net.vpc/modules/a"),
        ("net.vpc.b", "../b", "", ".terraform/modules/net.vpc/modules/b"),
        ("net.vpc.b.kms", "acme/kms/aws", "3.0.0", ".terraform/modules/net.vpc.b.kms"),
    )
    write_files(
        tmp_path,
        {
            f"live/{MANIFEST}": records,
            f"{inside}/net.vpc/modules/a/main.tf": call("b", "../b"),
            f"{inside}/net.vpc/modules/b/main.tf": call("kms", "acme/kms/aws"),
            f"{inside}/net.vpc.b.kms/main.tf": "",
        },
    )
    files = {"net/main.tf": call("vpc", f"{VPC}//modules/a")}
    loader = project_of(files, remote=ModuleResolver([]).remote_for(tmp_path)).loader
    module, route = loader.module("net"), []
    for name in ("vpc", "b", "kms"):
        module = loader.child(module, module.calls[name])
        route.append((str(module.package), module.folder, module.is_audited))
    assert route == [
        (f"{VPC}@1.0.0", "modules/a", False),
        (f"{VPC}@1.0.0", "modules/b", False),
        ("acme/kms/aws@3.0.0", ".", False),
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"tfr:///{VPC}?version=1.0.0", (VPC, "1.0.0")),
        (
            f"tfr://tf.example/{VPC}//modules/a?version=2.0.0",
            (f"tf.example/{VPC}//modules/a", "2.0.0"),
        ),
        (f"{GIT}?ref=v1", (f"{GIT}?ref=v1", None)),
    ],
)
def test_terragrunt_sources(source, expected):
    assert from_terragrunt(source) == expected


def test_a_source_loses_its_secrets_and_nothing_else():
    plain = "git::ssh://git@git.example/a/b.git//vpc?ref=vpc@1.2.0"
    assert without_secrets(plain) == plain
    secret = "git::https://me:hunter2@git.example/b.git?sshkey=hunter2&ref=v1"
    assert without_secrets(secret) == "git::https://git.example/b.git?sshkey=REDACTED&ref=v1"
