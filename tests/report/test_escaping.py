import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pipeline.report import escaping

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|~&$#!-+=.:@ \t\na1é", "&amp;", "<b>", "![a](b)", "1. ", "---", "://", "```"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip)


def inline(markdown):
    """The tokens of a document that must be one paragraph."""
    tokens = MARKDOWN.parse(markdown)
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    return tokens[1].children


@settings(deadline=None, derandomize=True, max_examples=300)
@given(TEXTS)
def test_markdown_text_renders_as_itself(text):
    tokens = inline(escaping.markdown_text(text))
    assert {token.type for token in tokens} == {"text"}
    shown = "".join(token.content for token in tokens).replace("\u2060", "")
    assert shown == text.replace("\n", " ").strip()


@settings(deadline=None, derandomize=True)
@given(TEXTS)
def test_code_stays_in_its_span_cell_or_block(text):
    (span,) = inline(f"{escaping.markdown_code(text)}")
    assert (span.type, span.content.strip()) == ("code_inline", text.replace("\n", " ").strip())

    row = f"| {escaping.markdown_code(text, in_table=True)} | {escaping.markdown_text(text)} | z |"
    tokens = MARKDOWN.parse(f"| a | b | c |\n| - | - | - |\n{row}")
    code, _, last = [token for token in tokens if token.type == "inline"][3:]
    assert ([child.type for child in code.children], last.content) == (["code_inline"], "z")

    (block,) = MARKDOWN.parse(escaping.markdown_block(text))
    assert (block.type, block.content) == ("fence", f"{text}\n")


@settings(derandomize=True, deadline=None)
@given(TEXTS)
def test_backticks_in_a_message_make_code_and_nothing_else(text):
    kinds = {token.type for token in inline(escaping.markdown_prose(text) or "x")}
    assert kinds <= {"text", "code_inline"}
    assert escaping.html_prose("Run `a<b`.") == "Run <code>a&lt;b</code>."


def test_ordinary_names_stay_readable_in_markdown():
    text = "Use for_each on aws_subnet.public (vpc/main.tf:7)."
    assert escaping.markdown_text(text) == text


@pytest.mark.parametrize("trigger", ["@example", "https://", "www.example"])
def test_markdown_neither_notifies_nor_links(trigger):
    assert trigger not in escaping.markdown_text(f"see {trigger}.com")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jé", "\\x1b[2Jé"),
        ("a\u202eb", "a\\u202eb"),
        ("a\rb", "a\\rb"),
        ("a\r\nb\nc", "a b c"),
        ("\udcff.tf", "\\udcff.tf"),
    ],
)
def test_controls_are_spelled_out(text, shown):
    assert escaping.printable(text) == shown


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\n=1"])
def test_a_formula_becomes_text(text):
    assert escaping.spreadsheet_text(text) == f"'{text}"


def test_json_cannot_close_its_script_element():
    embedded = escaping.script_json(json.dumps(["</script><!--"]))
    assert "<" not in embedded
    assert json.loads(embedded) == ["</script><!--"]
