import pytest

from pipeline.analysis.changed_files import ChangedFiles
from pipeline.sources.tree import MemoryTree


@pytest.mark.parametrize(
    ("call", "may_read"),
    [
        ('md5(file("own.tf"))', False),
        ('filemd5("${path.module}/own.tf")', False),
        ('file("../net/edited.tf")', True),
        ('file("linked.tf")', True),
        ('file("${var.name}.tf")', True),
        ('[file("own.tf"), fileset("../net", "*")]', True),
    ],
)
def test_code_that_is_read_as_data_counts_if_it_may_be_what_changes(call, may_read):
    files = {"api/own.tf": f"locals {{ digest = {call} }}".encode()}
    links = {"api/linked.tf": "../net/edited.tf"}
    sides = (MemoryTree(files | {"net/edited.tf": text}, links=links) for text in (b"#", b"##"))
    assert ChangedFiles(*sides).may_be_read_in("api") is may_read
