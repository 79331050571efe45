from tests.support.git import write_files

MAIN = """terraform {
  required_version = ">= 1.5"
  required_providers {
    aws    = { source = "HashiCorp/aws", version = "~> 6.0" }
    mine   = { source = "tf.example.com/us/thing" }
    random = "~> 3.1"
  }
}
provider "google" { version = "4.0.0" }
"""
LOCK = """provider "registry.opentofu.org/hashicorp/aws" { version = "%s" }
provider "registry.opentofu.org/hashicorp/tls" { version = "4.0.5" }
provider "tf.example.com/us/thing" { version = "1.0.0" }
"""
QUERY = """
    SELECT name, source, version_constraint, locked_version, line
    FROM version_requirements ORDER BY name
"""


def test_requirements_have_their_locked_versions_and_follow_the_lock_file(audit):
    repo = audit.folder / "repo"
    write_files(repo, {"main.tf": MAIN, ".terraform.lock.hcl": LOCK % "6.1.0"})
    audit.run("repo")
    assert audit.rows(QUERY) == [
        ("aws", "hashicorp/aws", "~> 6.0", "6.1.0", 4),
        ("google", "hashicorp/google", "4.0.0", None, 9),
        ("mine", "tf.example.com/us/thing", None, "1.0.0", 5),
        ("random", "hashicorp/random", "~> 3.1", None, 6),
        ("terraform", None, ">= 1.5", None, 2),
        ("tls", "hashicorp/tls", None, "4.0.5", 2),
    ]
    write_files(repo, {".terraform.lock.hcl": LOCK % "6.2.0"})
    audit.run("repo")
    assert audit.rows(QUERY)[0][3] == "6.2.0"
    (repo / ".terraform.lock.hcl").unlink()
    audit.run("repo")
    assert audit.rows(QUERY)[0][3] is None
