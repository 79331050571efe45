import re

import pytest

from pipeline.terraform.providers.schema import ResourceType
from tools.provider_facts.import_paths import probe_paths, with_import_patterns
from tools.provider_facts.protocol import Diagnostic, Reply

EXAMPLE = "/subscriptions/1234/resourceGroups/group/providers/Microsoft.Web/sites/site"
AZURE_COMPLAINT = f"""parsing the Site ID: the number of segments didn't match

Expected a Site ID that matched (containing 8 segments):

> {EXAMPLE}

* Segment 0 - this should be the literal value "subscriptions"
* Segment 1 - this should be the UUID of the Azure Subscription
* Segment 2 - this should be the literal value "resourceGroups"
* Segment 3 - this should be the name of the Resource Group
* Segment 4 - this should be the literal value "providers"
* Segment 5 - this should be the name of the Resource Provider [for example 'Microsoft.Web']
* Segment 6 - this should be the literal value "sites"
* Segment 7 - this should be the user specified value for this site
"""
SITE = "/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft.Web/sites/[^/]+"
GOOGLE_COMPLAINT = (
    'Import id "/" doesn\'t match any of the accepted formats: '
    "[^projects/(?P<project>[^/]+)/topics/(?P<name>[^/]+)$ ^(?P<zone>[^/]+) (?P<name>[^ ]+)$]"
)


class Provider:
    failures = 0

    def __init__(self, accepted, complaint):
        self._accepted, self._complaint = accepted, complaint

    def import_id(self, type, id):
        refused = not re.fullmatch(self._accepted, id)
        return Reply(errors=(Diagnostic(self._complaint),) if refused else ())


def patterns(accepted, complaint):
    refusals = probe_paths(Provider(accepted, complaint), "t", "/")
    return with_import_patterns(ResourceType("t", "p", "1", {}), refusals).import_patterns


def fits(found, id):
    return any(re.search(each.regex, id) for each in found)


def test_azure_words_keep_their_case_unless_the_provider_forgives_it():
    found = patterns(SITE.replace("sites", "(?i:sites)"), AZURE_COMPLAINT)
    assert [each.shown for each in found] == [
        "/subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Web/sites/<site>"
    ]
    assert fits(found, EXAMPLE.replace("sites", "Sites"))
    assert not fits(found, EXAMPLE.replace("resourceGroups", "resourcegroups"))
    assert not fits(found, f"{EXAMPLE}/slots/a")


@pytest.mark.parametrize(
    "accepted",
    [f"{SITE}(/.*)?", f"{SITE}|https://.*", rf"{SITE}\|{SITE}"],
    ids=["longer paths", "a second form", "two paths"],
)
def test_a_complaint_that_is_not_the_whole_truth_gives_no_pattern(accepted):
    assert patterns(accepted, AZURE_COMPLAINT) == ()


def test_googles_expressions_are_taken_as_they_are():
    found = patterns("projects/[^/]+/topics/[^/]+|[^/]+ [^ ]+", GOOGLE_COMPLAINT)
    assert [each.shown for each in found] == ["projects/<project>/topics/<name>", "<zone> <name>"]


def test_an_iam_member_needs_its_three_words():
    complaint = "Wrong number of parts to Member id [/]; expected 'name role member [title]'."
    found = patterns(r"\S+ \S+ \S+", complaint)
    assert fits(found, "shop roles/browser group:a a long title")
    assert not fits(found, "shop/roles/browser/group:a")
