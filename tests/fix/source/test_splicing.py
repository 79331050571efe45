from pipeline.fix.source.splicing import Splice, edited
from pipeline.hcl.parser import parse
from tests.support.fixes import USERS, fixed


def renamed(text):
    at = text.index("count")
    return edited(parse(text.encode()), [Splice(at, at + 5, "for_each")]).text


def test_only_the_run_of_lines_is_lined_up_again():
    before = "a {\n  count = 1  # x\n  b     = 22 # y\n\n  c  = 3\n  dd = {\n  }\n}\n"
    after = "a {\n  for_each = 1  # x\n  b        = 22 # y\n\n  c  = 3\n  dd = {\n  }\n}\n"
    assert renamed(before) == after


def test_a_run_goes_on_past_a_heredoc_and_stops_at_an_open_bracket():
    rest = "  d = [\n  ]\n  e = 1\n}\n"
    assert renamed("a {\n  count = 1\n  b     = <<E\nx = 1\nE\n  c     = 2\n" + rest) == (
        "a {\n  for_each = 1\n  b        = <<E\nx = 1\nE\n  c        = 2\n" + rest
    )


def test_ragged_lines_stay_ragged():
    assert renamed("a {\n  count = 1\n  b = 2\n}\n") == "a {\n  for_each = 1\n  b = 2\n}\n"


def test_bom_line_ends_and_stray_bytes_survive():
    head = "\ufeff# caf\udce9\r\n"
    after = fixed(head + USERS.rstrip().replace("\n", "\r\n")).after["main.tf"]
    assert after == head + fixed(USERS[:-1]).after["main.tf"].replace("\n", "\r\n")


def test_a_column_that_is_wider_than_it_need_be_is_kept():
    before = "a {\n  count      = 1\n  b          = 2\n}\n"
    assert renamed(before) == "a {\n  for_each   = 1\n  b          = 2\n}\n"
