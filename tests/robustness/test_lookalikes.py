"""Situations that resemble others: a name like production's, a listing that failed."""

import json
import shutil

from tests.support.drift import drifting
from tests.support.git import GitRepo, write_files
from tools.loopback import serving


def in_production(audit):
    return {
        name for (name,) in audit.rows("SELECT module_dir FROM findings WHERE score_production > 0")
    }


def test_what_denies_being_production_is_not(audit, tmp_path):
    production = {"prod", "live/app", "eu-prd", "canon-prod", "prod/pre-sales", "live/devices"}
    others = {"non-prod", "nonprod", "env/Pre_Prod", "live/non-production/app", "live/preprod"}
    others |= {"live/staging/app", "infra-live/dev"}
    files = {f"{folder}/main.tf": drifting("a") for folder in production | others}
    files |= {"live/both/main.tf": 'variable "x" {}\n' + drifting("a")}
    repo = write_files(tmp_path / "infra", files | {"live/both/non-prod.tfvars": "x = 1"})
    audit.run(repo)
    assert in_production(audit) == production

    audit.configure('production_environments = ["*prod", "!non*"]')
    audit.run(repo)
    assert in_production(audit) == {"prod", "canon-prod", "env/Pre_Prod", "live/preprod"}


def test_a_failed_listing_drops_nothing_where_only_the_warehouse_was_kept(audit, tmp_path):
    repo = GitRepo(tmp_path / "network", {"main.tf": drifting("a")})
    other = write_files(tmp_path / "other", {"main.tf": drifting("b")})
    listing = json.dumps([{"full_name": "Acme/network", "clone_url": repo.url}]).encode()
    # A listing that fails asks for an organisation, and then for a user.
    replies = [(200, {}, listing), *[(404, {}, b"")] * 4, (200, {}, listing)]
    findings = "SELECT repo, status, stale FROM findings ORDER BY repo"

    with serving(lambda _: replies.pop(0)) as server:
        discovery = f'[[discovery]]\ngithub = "acme"\napi_url = "{server.url}"\ntoken_env = ""\n'
        audit.configure(f'sources = ["{other}"]\n{discovery}')
        audit.run("--no-history", on="2026-03-01")
        shutil.rmtree(audit.data_dir / "discovery")
        audit.configure(discovery)
        for day in ("2026-03-02", "2026-03-03"):
            result = audit.run("--no-history", on=day, status=3)
            assert "Acme/network: acme could not be listed" in result.stderr
            assert audit.rows(findings) == [("Acme/network", "open", True)]
        audit.run("--no-history", on="2026-03-04")
    assert audit.rows(findings) == [("Acme/network", "open", False)]
