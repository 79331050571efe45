import pytest

from pipeline.hcl.parser import parse
from pipeline.hcl.syntax import HclError

QUOTED_NAME = 'a "b" {\n  c = %s\n  d {\n    "e-f" = [-1, true]\n  }\n}\n'


def test_a_file_written_for_0_11_may_quote_its_names():
    document = parse((QUOTED_NAME % '"${var.c}"').encode())
    assert document.is_legacy
    assert document.blocks[0].blocks[0].attributes[0].name == "e-f"


@pytest.mark.parametrize("value", ["var.c", '["${var.c}", var.d]', '"c"'])
def test_any_other_file_may_not(value):
    with pytest.raises(HclError, match="line 4: unexpected string"):
        parse((QUOTED_NAME % value).encode())


def test_what_every_version_accepts_is_not_legacy():
    assert not parse(b'a {\n  b = "${var.c}"\n}\n').is_legacy
