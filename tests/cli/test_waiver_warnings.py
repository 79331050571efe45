import re

from tests.support.drift import drifting, keyed
from tests.support.git import Link, write_files

IGNORE = "# tfaudit:ignore index-drift"


def warnings(result):
    return re.findall(r"warning: (.*waiver.*)", result.stderr)


def test_a_waiver_that_does_not_do_what_it_seems_to_gets_a_warning(audit, tmp_path):
    files = {
        "live.tf": drifting("a", IGNORE),
        "lapsed.tf": drifting("b", f"{IGNORE} Until 2020-01-31."),
        "dead.tf": keyed("c").replace("\n\n", f"\n{IGNORE}\n"),
        "dated.tf": drifting("d", f"{IGNORE} review by 2020-01-31"),
        "end.tf": f"{IGNORE}\n",
        "terraform.tfvars": f"{IGNORE}\nx = 1\n",
        "nameless.tf": drifting("e", "# tfaudit:ignore"),
    }
    audit.configure("""waivers = [
        { rule = "index-drift", address = "*.e", reason = "only grows" },
        { rule = "index-drift", repo = "mistyped", reason = "only grows" },
    ]""")
    assert warnings(audit.run(write_files(tmp_path / "net", files))) == [
        "config: waivers[2]: the waiver matches nothing: "
        "no finding has rule index-drift, repo mistyped",
        "net/dated.tf:4: the waiver mentions 2020-01-31, which is not its expiry; "
        "to end it, write expires=YYYY-MM-DD",
        "net/dead.tf:4: the waiver matches nothing: terraform_data.c has no index-drift finding",
        "net/end.tf:1: the waiver matches nothing: it is not in or above a block",
        "net/nameless.tf:4: the waiver names no rule",
        "net/terraform.tfvars:1: the waiver matches nothing: it is not in or above a block",
    ]
    assert audit.rows("SELECT path FROM findings WHERE status != 'waived'") == [("lapsed.tf",)]


def test_no_warning_where_a_finding_may_be_out_of_sight(audit, tmp_path):
    block = 'resource "terraform_data" "a" {\ncount = local.n\ninput = local.l[count.index]\n}\n'
    files = {
        "broken/main.tf": keyed("a").replace("\n\n", f"\n{IGNORE}\n"),
        "broken/more.tf": "{",
        "one/main.tf": f"{IGNORE}\n{block}",
        "one/locals.tf": 'locals {\nl = ["a", "b"]\nn = length(local.l)\n}\n',
        "two/main.tf": Link("../one/main.tf"),
        "two/locals.tf": 'locals {\nl = ["a"]\nn = 0\n}\n',
    }
    audit.configure("""waivers = [
        { rule = "index-drift", repo = "gone", reason = "only grows" },
        { rule = "index-drift", path = "broken/more.tf", reason = "only grows" },
    ]""")
    result = audit.run(write_files(tmp_path / "net", files), tmp_path / "gone", status=3)
    assert warnings(result) == []
