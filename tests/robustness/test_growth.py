"""Work is counted in function calls, which unlike time are the same on every machine."""

import cProfile

import pytest

from pipeline.ingest.extract import extract
from tests.support.hostile import LOOK_ALIKE, long_list, many
from tests.support.projects import project_of

COPY = 'resource "terraform_data" "r@" { input = "a@" }\n'


def calls(text):
    with cProfile.Profile() as profile:
        extract(project_of(text), (".",))
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("write", "size"),
    [(long_list, 50), (lambda n: many(COPY, n), 100), (lambda n: many(LOOK_ALIKE, n), 250)],
    ids=["list", "copies", "look-alikes"],
)
def test_ten_times_the_size_is_at_most_eleven_times_the_work(write, size):
    calls(write(3))  # Loads the grammar and the catalogue.
    assert calls(write(10 * size)) <= 11 * calls(write(size))
