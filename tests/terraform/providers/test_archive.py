from pipeline.terraform.providers.archive import Archive, pack
from pipeline.terraform.providers.schema import ImportFormat, Member, ResourceType

PORT = Member("number", optional=True, on_change="conditional", replace_when=("unset",), default=0)
BOX = ResourceType(
    "acme_box",
    "acme",
    "1.2.3",
    {
        "zones": Member("list", "string", default=["a"], at_create="known"),
        "rule": Member("set", "object", "set", {"port": PORT, "other": PORT}),
    },
    identity=("zones",),
    import_formats=(ImportFormat(",", ("a", "b"), (1,), True), ImportFormat(None, ("a",))),
    holds="data",
)
CRATE = ResourceType("acme_crate", "acme", "1.2.3", {})


def test_every_fact_survives_packing():
    archive = Archive(pack([BOX], [CRATE], {"acme": "1.2.3"}))
    assert archive.find("resource", "acme_box") == BOX
    assert archive.find("data", "acme_crate") == CRATE
    assert archive.find("resource", "acme_crate") is None
    assert archive.versions() == {"acme": "1.2.3"}


def test_outlines_leave_out_nested_members_and_data_sources():
    (outline,) = Archive(pack([BOX], [CRATE], {})).outlines()
    assert outline.import_formats == BOX.import_formats
    assert outline.members["rule"].members == {}


def test_the_bytes_do_not_depend_on_order():
    assert pack([BOX, CRATE], [], {}) == pack([CRATE, BOX], [], {})
