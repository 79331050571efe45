"""Schema files laid over the shipped catalogue."""

import json
import pickle

import pytest

from pipeline.terraform.providers.catalogue import Catalogue, SchemaError

TEXT = {"type": "string", "optional": True}
COMPUTED = {"type": "string", "computed": True}


def schema(source, **sections):
    return {"format_version": "1.0", "provider_schemas": {f"example.com/{source}": sections}}


def resource(name, attributes=None, blocks=None, source="acme/acme"):
    block = {"attributes": attributes or {}, "block_types": blocks or {}}
    return schema(source, resource_schemas={name: {"block": block}})


@pytest.fixture
def write(tmp_path):
    def write(content, name="schema.json"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write


def test_a_file_adds_another_providers_types(write):
    document = schema(
        "acme/acme",
        resource_schemas={"acme_box": {"block": {"attributes": {"name": TEXT, "url": COMPUTED}}}},
        resource_identity_schemas={
            "acme_box": {"attributes": {"name": {"required_for_import": True}, "url": {}}}
        },
        data_source_schemas={"acme_site": {"block": {"attributes": {"id": COMPUTED}}}},
    )
    catalogue = Catalogue([write(document)])

    box = catalogue.resource("acme_box")
    assert (box.provider, box.version, box.has_id, box.identity) == ("acme", None, False, ("name",))
    assert (box.members["name"].on_change, box.members["url"].at_create) == ("unknown", "unprobed")
    assert catalogue.data_source("acme_site").has_id
    assert catalogue.resource("acme_site") is None
    assert "acme_box" in {each.name for each in catalogue.outlines()}


def test_blocks_and_nested_attributes_keep_their_shape(write):
    inner = {"attributes": {"port": {"type": "number", "required": True, "sensitive": True}}}
    attributes = {
        "nested": {"nested_type": inner | {"nesting_mode": "map"}, "optional": True},
        "typed": {"type": ["set", ["object", {"tags": ["map", "string"]}]], "computed": True},
    }
    blocks = {"rule": {"nesting_mode": "set", "min_items": 1, "block": inner}}
    members = (
        Catalogue([write(resource("acme_box", attributes, blocks))]).resource("acme_box").members
    )

    assert (members["rule"].nesting, members["rule"].required) == ("set", True)
    assert (members["nested"].nesting, members["nested"].kind) == (None, "map")
    assert members["nested"].members["port"].sensitive
    assert members["typed"].members["tags"].element_kind == "string"


def test_another_version_keeps_probed_facts_for_what_still_exists(write):
    attributes = {"id": COMPUTED, "bucket": TEXT, "arn": COMPUTED, "new": TEXT}
    path = write(resource("aws_s3_bucket", attributes, source="hashicorp/aws"))
    bucket = Catalogue([path]).resource("aws_s3_bucket")

    assert set(bucket.members) == set(attributes)
    assert (bucket.id_copies, bucket.holds, bucket.regional) == ("bucket", "data", False)
    assert bucket.members["bucket"].on_change == "replace"
    assert bucket.members["arn"].at_create == "unknown"
    assert bucket.members["new"].on_change == "unknown"
    # This version no longer computes `bucket`, so it cannot be unknown.
    assert bucket.members["bucket"].at_create == "known"


def test_facts_about_a_removed_argument_are_dropped(write):
    path = write(resource("aws_s3_bucket", {"id": COMPUTED}, source="hashicorp/aws"))
    bucket = Catalogue([path]).resource("aws_s3_bucket")
    assert (bucket.id_copies, bucket.identity) == (None, ())


def test_the_later_file_wins(write):
    first = write(resource("acme_box", {"id": COMPUTED}), "first.json")
    second = write(resource("acme_box", {"name": TEXT}), "second.json")
    assert not Catalogue([first, second]).resource("acme_box").has_id
    assert Catalogue([second, first]).resource("acme_box").has_id


def test_the_digest_follows_content_and_not_names(write):
    one = Catalogue([write(resource("acme_box"), "a.json")]).digest
    assert one == Catalogue([write(resource("acme_box"), "b.json")]).digest
    assert one != Catalogue([write(resource("acme_crate"), "a.json")]).digest
    assert one != Catalogue().digest


def test_a_catalogue_can_be_sent_to_a_worker(write):
    catalogue = Catalogue([write(resource("acme_box"))])
    assert pickle.loads(pickle.dumps(catalogue)).resource("acme_box").name == "acme_box"


def test_a_file_redirected_by_powershell_is_read(write):
    path = write(json.dumps(resource("acme_box")).encode("utf-16"))
    assert Catalogue([path]).resource("acme_box")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": }', "line 2: not JSON"),
        (b"\x80\x81\x82\x83", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        ([], "no provider_schemas"),
        ({"format_version": "1.0"}, "no provider_schemas"),
        ({"format_version": "2.0", "provider_schemas": {}}, "format_version 2.0"),
        ({"provider_schemas": {"acme": 3}}, "acme: malformed"),
        (schema("a/b", resource_schemas={"b_box": {}}), "b_box: missing or unknown 'block'"),
        (resource("acme_box", {"a": {"type": "text"}}), "acme_box: malformed schema (unknown type"),
        (resource("acme_box", {"a": {}}), "acme_box: missing or unknown 'type'"),
        (resource("acme_box", blocks={"a": {"nesting_mode": "heap"}}), "unknown 'heap'"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_on_opening_with_its_name_and_cause(write, content, cause):
    path = write(content)
    with pytest.raises(SchemaError) as caught:
        Catalogue([path])
    assert str(caught.value).startswith(f"{path}: ")
    assert cause in str(caught.value)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(SchemaError, match=r"absent\.json: cannot be read"):
        Catalogue([tmp_path / "absent.json"])
