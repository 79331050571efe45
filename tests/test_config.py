import re
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from pydantic import BaseModel

from pipeline import config as config_module
from pipeline.config import Config, ConfigError, load_config

MANUAL = (Path(__file__).parents[1] / "docs/configuration.md").read_text()


def load(folder, text):
    (folder / "tfaudit.toml").write_bytes(text.encode() if isinstance(text, str) else text)
    return load_config(folder / "tfaudit.toml")


def test_the_default_file_is_optional_and_a_named_one_is_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_config(None).data_dir == Path(".tfaudit")
    with pytest.raises(ConfigError, match=r"other\.toml: No such file"):
        load_config(Path("other.toml"))
    load(tmp_path, "history_since = 2026-02-01")
    assert load_config(None).history_since == date(2026, 2, 1)


def test_paths_are_relative_to_the_file_and_urls_are_left_alone(tmp_path):
    urls = ["git@git.example:a/b.git", "https://git.example/a/b", "ext::true", "-x"]
    config = load(tmp_path, f"reports = 'out'\nsources = {['net', '/srv/dns', *urls]}")
    assert (config.reports, config.data_dir) == (tmp_path / "out", tmp_path / ".tfaudit")
    assert [s.location for s in config.sources] == [str(tmp_path / "net"), "/srv/dns", *urls]


@pytest.mark.parametrize(
    "data",
    [
        "\ufeff[[owners]]\r\nowner = 'é'".encode(),
        b"# caf\xe9\n" + "[[owners]]\nowner = 'é'\n".encode(),
        "[[owners]]\r\nowner = 'é'\r\n".encode("utf-16"),
        "\ufeff[[owners]]\nowner = 'é'".encode("utf-16-be"),
        b"\xef\xbb\xbf# caf\xe9\n" + "[[owners]]\nowner = 'é'\n".encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, data, caplog):
    assert load(tmp_path, data).owners[0].owner == "é"
    assert caplog.messages == []


def test_a_value_that_is_not_utf_8_opens_with_a_warning(tmp_path, caplog):
    config = load(tmp_path, b"[[waivers]]\nrule = 'index-drift'\nreason = 'caf\xe9'")
    assert config.waivers[0].reason == "caf\ufffd"
    assert "waivers has a character that is not UTF-8" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sorces = []", "unknown key sorces; did you mean sources?"),
        ("[timeouts]\nzzz = 1", "unknown key timeouts.zzz; the keys here are git, api, evaluation"),
        (
            "sources = ['a', {location = 'https://u:s3cret@git.example/b', nmae = 'b'}]",
            "unknown key sources[2].nmae; did you mean name?",
        ),
        ("[[waivers]]\nrule = 'x'", "waivers[1].reason is required"),
        ("[[waivers]]\nrule = 'x'\nreason = ' '", "waivers[1].reason: must not be empty"),
        ("[[waivers]]\nreason = 'x'", "waivers[1]: give a rule or a fingerprint"),
        ("[waivers]\nrule = 'x'", "waivers: should be a list, or tables headed [[waivers]]"),
        ("history_since = 20260101", "history_since: write a date such as 2026-01-31"),
        ("[severity]\nindex-drift = 'huge'", "severity.index-drift: should be 'critical', 'high'"),
        ("[[discovery]]\nforks = true", "discovery[1]: give either github or gitlab"),
        ("[[discovery]]\ngithub = 'a'\napi_url = 'https://s3cret@git.example'", "without cred"),
        ("[timeouts]\ngit = 0", "timeouts.git: should be greater than 0"),
        ("rules_dir = 'nowhere'", "rules_dir: there is no folder"),
        ("provider_schemas = ['no.json']", "provider_schemas: there is no file"),
        ("\nsources = = 1", "line 2"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, text)
    assert str(raised.value).startswith(f"{tmp_path}/tfaudit.toml: ")
    assert message in str(raised.value)
    assert "s3cret" not in str(raised.value)


def test_default_patterns():
    def matching(names, patterns):
        return [name for name in names if any(fnmatchcase(name, p) for p in patterns)]

    production = ["prod", "env/production/dns", "eu-prd", "prod2"]
    others = ["product", "preprod", "nonprod", "delivery"]
    assert matching(production + others, Config().production_environments) == production
    low = ["examples/a/main.tf", "modules/a/test/main.tf"]
    assert matching([*low, "latest/main.tf", "test.tf"], Config().low_priority_paths) == low


def test_the_manual_names_every_key():
    tables = [t for t in vars(config_module).values() if isinstance(t, type(BaseModel))]
    keys = {key for table in tables if table is not BaseModel for key in table.model_fields}
    assert {key for key in keys if f"`{key}`" not in MANUAL} == set()


def test_the_manuals_examples_load(tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    assert len(examples) > 3
    assert all(load(tmp_path, example).model_fields_set for example in examples)
