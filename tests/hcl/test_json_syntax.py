import pytest

from pipeline.hcl.json_syntax import as_expression, parse_json, with_templates
from pipeline.hcl.syntax import HclError, Name, walk
from tests.support.hcl_text import explicit


def test_values_ranges_and_repeated_keys():
    text, expr = parse_json(b'\xef\xbb\xbf{"a": [-1.5, 2e1, null],\r\n\t"a": "${b}"}')
    assert explicit(expr) == '{"a" = [-1.5, 20, null], "a" = "\\u0024{b}"}'
    written = [text[node.start : node.end] for node in walk(expr)]
    assert written == [text[1:], '"a"', "[-1.5, 2e1, null]", "-1.5", "2e1", "null", '"a"', '"${b}"']


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (rb'"\ud83d\ude00\/\n"', "\U0001f600/\n"),
        (rb'"e\u0301"', "é"),
        (rb'"\ud83d"', "\ufffd"),
        (b'"caf\xe9"', "caf\ufffd"),
    ],
)
def test_strings(data, value):
    assert parse_json(data)[1].value == value


def test_templates_point_into_the_file_past_escapes():
    text, expr = parse_json(rb'{"${k}": ["\ud83d\ude00\\u0041${f(\"\\n\", x)}", "$${y}"]}')
    parsed = with_templates(text, expr)
    assert explicit(parsed) == '{(k) = ["\U0001f600\\\\u0041${f("\\n", x)}", "\\u0024{y}"]}'
    names = [text[node.start : node.end] for node in walk(parsed) if type(node) is Name]
    assert names == ["k", "x"]
    key = parsed.items[0][0]
    assert text[key.start : key.end] == '"${k}"'


def test_bare_expression():
    text, literal = parse_json(rb'"a.b[\"c\"]"')
    expr = as_expression(text, literal)
    assert explicit(expr) == 'a.b["c"]'
    assert text[expr.start : expr.end] == text[1:-1]


@pytest.mark.parametrize("read", [with_templates, as_expression])
def test_fault_in_a_string_has_the_line_of_the_file(read):
    with pytest.raises(HclError, match=r"^line 2: "):
        read(*parse_json(b'\n"\\n\\n${"'))


def test_only_a_string_holds_an_expression():
    with pytest.raises(HclError, match="expected a string"):
        as_expression(*parse_json(b"1"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1: unexpected end of the file; expected a JSON value"),
        (b"[1,\n]", "line 1: JSON does not allow a trailing comma"),
        (b"[1\n2]", 'line 2: unexpected text in column 1; expected "," or "]"'),
        (b"{a: 1}", "line 1: unexpected text in column 2; expected a name in double quotes"),
        (b'{"a" 1}', 'line 1: unexpected text in column 6; expected ":"'),
        (b"{} {}", 'line 1: unexpected "{" in column 4; expected the end of the file'),
        (b"[01]", "line 1: unexpected text in column 2; expected a JSON value"),
        (b"[NaN]", "line 1: unexpected text in column 2; expected a JSON value"),
        (b'"a\nb"', "line 1: a quoted string must be closed on the line where it starts"),
        (b'"\\x"', "line 1: a string holds an invalid escape sequence or a control character"),
    ],
)
def test_message(data, message):
    with pytest.raises(HclError) as raised:
        parse_json(data)
    assert str(raised.value) == message
