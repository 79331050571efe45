import pytest

from pipeline.hcl import limits
from pipeline.hcl.json_syntax import parse_json
from pipeline.hcl.parser import parse, parse_expression, parse_template
from pipeline.hcl.syntax import HclError

BOTH_SYNTAXES = pytest.mark.parametrize("read", [parse, parse_json])


def refusal(read, content):
    with pytest.raises(HclError) as raised:
        read(content)
    return str(raised.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a = 1\n\na = 2\n", 'line 3: the attribute "a" is set twice'),
        (b"a = [\n1\n2]", 'line 3: unexpected number; expected "," or "]"'),
        (b"a =\n1", "line 1: unexpected end of the line; expected an expression"),
        (b"a : 1", 'line 1: unexpected ":"; expected a name or "=" or "{"'),
        (b"a = [for x of y : x]", 'line 1: unexpected name; expected "in" or ","'),
        (b'a = "%{x}"', "line 1: unexpected name; expected if, else, endif, for or endfor"),
        (b"\na {\nb = 1\n", 'line 2: "{" is never closed'),
        (b"a = <<E\nb\nE", "line 1: the heredoc is never closed by its marker and a newline"),
        (b"a = b.0.1", "line 1: legacy indexes cannot be chained: write .0.1 as [0][1]"),
        (b'a = "\\d"', "line 1: \\d is not a valid escape sequence"),
        (b"a = 'b'", "line 1: ' cannot start a string: use straight double quotes"),
        (b"a =\xc2\xa01", "line 1: the character U+00A0 is not allowed here"),
        (b'a = "{{ b }}" c', "line 1: unexpected name; expected the end of the line"),
    ],
)
def test_message(data, message):
    assert refusal(parse, data) == message


@BOTH_SYNTAXES
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_wide_encodings_are_named(read, encoding):
    assert f"encoded as {encoding[:6].upper()}" in refusal(read, "{}\n".encode(encoding))


@BOTH_SYNTAXES
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n<<<<<<< HEAD\n=======\n>>>>>>> b\n", "line 2: unresolved merge conflict marker"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 1\n", "Git LFS pointer"),
        (b"\0GITCRYPT\0\x9c\x01", "encrypted with git-crypt"),
        (b"\0\x9c\x01", "binary"),
        (bytes(range(128, 256)), "binary"),
        (b"\n{% if a %}\n", "line 2: unrendered Jinja template"),
        (b"{{- range .Items }}\n", "unrendered Jinja or Go template"),
        (b"<% if a %>\n", "unrendered ERB template"),
    ],
)
def test_files_that_are_not_configuration_are_named(read, data, message):
    assert message in refusal(read, data)


@pytest.mark.parametrize("value", [b"{{ b }}", b"{{ .B }}", b"<%= b %>", b'"{{ f "b" }}"'])
def test_template_in_a_value_is_named(value):
    assert refusal(parse, b"\na = " + value).startswith("line 2: unrendered")


def test_those_signs_are_legal_in_a_heredoc():
    body = "<<<<<<< HEAD\n{{ a }} <% b %>\n"
    assert parse(f"a = <<E\n{body}E\n".encode()).attributes[0].expr.value == body


@BOTH_SYNTAXES
def test_file_size_limit(read):
    assert "larger than the limit" in refusal(read, b" " * (limits.MAX_FILE_BYTES + 1))


@pytest.mark.parametrize("opening", ["[", "(", "{a=", '"${', "<<E\n${", "f("])
def test_nesting_limit(opening):
    assert "nesting is deeper" in refusal(parse_expression, opening * 100_000)


def test_nesting_limit_is_exact():
    deepest = b"[" * limits.MAX_NESTING + b"]" * limits.MAX_NESTING
    assert parse_json(deepest)[1].end == parse_expression(deepest.decode()).end == len(deepest)
    assert "nesting is deeper" in refusal(parse_json, b"[" + deepest + b"]")
    assert "nesting is deeper" in refusal(parse, b"a {\n" * (limits.MAX_NESTING + 1))


@pytest.mark.parametrize(
    ("before", "after"),
    [("!", ""), ("a?b:", ""), ("", "+1"), ("", ".b"), ("", "[0]"), ("", "[*]")],
)
def test_depth_limit_is_exact(before, after):
    def chain(links):
        return f"v = {before * links}a{after * links}".encode()

    assert parse(chain(limits.MAX_DEPTH - 1)).attributes
    assert "deeper than the limit" in refusal(parse, chain(limits.MAX_DEPTH))


@pytest.mark.parametrize("link", ["-", "a+", "a[0].", "a?b:"])
def test_endless_chain_is_refused_before_its_end(link):
    assert "deeper than the limit" in refusal(parse_expression, link * 100_000 + "@")


def test_depth_limit_counts_directives():
    assert "deeper than the limit" in refusal(parse_template, "%{if a}" * 300 + "%{endif}" * 300)


def test_long_is_not_deep():
    assert len(parse_expression("[" + "a.b," * 5000 + "]").items) == 5000


@pytest.mark.parametrize("number", [b"1e999999999", b"1e-999999999", b"9" * 5000])
def test_number_limit(number):
    assert "beyond the limit" in refusal(parse, b"a = " + number)
    assert "beyond the limit" in refusal(parse_json, number)


def test_combining_mark_limit():
    assert "accents" in refusal(parse_expression, '"a' + "\u0301\u0316" * 1000 + '"')
