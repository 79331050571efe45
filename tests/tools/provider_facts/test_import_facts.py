"""The import probe and its reading, against parsers of the kinds that providers have."""

import pytest

from pipeline.terraform.providers.schema import ImportFormat, Member, ResourceType
from tools.provider_facts.identities import with_identity, with_import_facts
from tools.provider_facts.import_probe import probe_imports
from tools.provider_facts.protocol import Diagnostic, Reply

FIXED = Member("string", required=True, on_change="replace")
BOX = ResourceType(
    "acme_box", "acme", "1", {"site": FIXED, "name": Member("string", optional=True)}
)
CLOUD = "operation error Boxes: GetBox, StatusCode: 400"


class Importer:
    """`parse` returns the attributes it filled, or a complaint."""

    failures = 0

    def __init__(self, parse):
        self.parse = parse

    def import_and_read(self, type, id):
        result = self.parse(id)
        if isinstance(result, str):
            return Reply(errors=(Diagnostic(result),))
        return Reply(result, errors=(Diagnostic(CLOUD),))


def probed(parse):
    return with_import_facts(BOX, probe_imports(Importer(parse), BOX.name))


def refuse(id, form="SITE-ID,BOX-NAME"):
    return f"unexpected format for ID ({id}), expected {form}"


def two_parts(id):
    parts = id.split(",")
    return {"site": parts[0], "name": parts[1]} if len(parts) == 2 and parts[0] else refuse(id)


def test_parts_are_named_by_where_they_land():
    box = probed(two_parts)
    assert box.import_formats == (ImportFormat(",", ("site", "name"), may_be_empty=(1,)),)
    assert not box.imports_arn
    assert with_identity(box).identity == ("site", "name")


def test_an_empty_part_that_cannot_be_sent_is_refused():
    def parse(id):
        if id.count(",") != 1:
            return refuse(id)
        unsent = "operation error Boxes: GetBox, input member Site must not be empty"
        return unsent if id.startswith(",") else {}

    assert probed(parse).import_formats[0].may_be_empty == (1,)


def test_a_type_that_takes_one_token_takes_anything():
    assert probed(lambda id: {"name": id}).import_formats == (ImportFormat(None, ("name",)),)


def test_an_open_last_part_and_names_from_the_complaint():
    box = probed(lambda id: {} if all(id.partition(":")) else refuse(id, "<site>:<box name>"))
    assert box.import_formats == (ImportFormat(":", ("site", "box_name"), open_ended=True),)
    assert not box.imports_arn


def test_every_separator_and_count_is_kept():
    def parse(id):
        return {} if id.count(",") in (1, 2) or id.count("|") == 1 else refuse(id)

    forms = probed(parse).import_formats
    assert [(form.separator, len(form.parts)) for form in forms] == [(",", 2), (",", 3), ("|", 2)]


def test_a_complaint_about_a_value_means_the_shape_was_right():
    def parse(id):
        return f'strconv.Atoi: parsing "{id}"' if id.count(",") == 2 else refuse(id)

    assert [len(form.parts) for form in probed(parse).import_formats] == [3]


def test_an_arn_as_an_alternative():
    assert probed(lambda id: {} if id.startswith("arn:") else two_parts(id)).imports_arn


def test_an_arn_as_a_part_allows_more_separators():
    def parse(id):
        return {} if id.count(":") == (6 if id.startswith("arn:") else 1) else refuse(id)

    (form,) = probed(parse).import_formats
    assert form.open_ended


def test_only_an_arn():
    box = probed(lambda id: {} if id.startswith("arn:") else "arn: invalid prefix")
    assert (box.import_formats, box.imports_arn) == ((ImportFormat(None, ("arn",)),), True)


@pytest.mark.parametrize(
    "parse",
    [
        lambda id: "resource acme_box doesn't support import",
        refuse,
        # A single token may well be fine: the complaint is not about its shape.
        lambda id: {} if id.count(",") == 1 else "no such box",
    ],
)
def test_unclear_answers_give_no_format(parse):
    assert probed(parse).import_formats == ()


def test_a_required_argument_is_never_empty_even_if_the_provider_lets_it_through():
    box = probed(lambda id: {} if id.count(",") == 1 else refuse(id, "SITE,NAME"))
    assert box.import_formats == (ImportFormat(",", ("site", "name"), may_be_empty=(1,)),)


def test_without_other_evidence_the_fixed_arguments_identify():
    assert with_identity(BOX).identity == ("site",)
