from tests.support.git import write_files


def test_a_module_sources_credentials_reach_no_stored_file(audit):
    source = "git::https://user:hunter2@git.example/x.git?ref=v1&sshkey=hunter2"
    write_files(audit.folder / "app", {"main.tf": f'module "m" {{ source = "{source}" }}'})
    audit.run("app")
    stored = [path for top in (audit.data_dir, audit.reports) for path in top.rglob("*")]
    assert any(path.name == "details.json" for path in stored)
    assert [path for path in stored if path.is_file() and b"hunter2" in path.read_bytes()] == []
