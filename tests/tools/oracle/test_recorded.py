"""Terraform's plans for generated cases. After changing the generator, record them again:

python -m tools.oracle --cases 150 --record tests/tools/oracle/recorded.jsonl
"""

import json
from pathlib import Path

import pytest

from tools.oracle.cases import generate, predict, wrong_answers

RECORDED = [
    json.loads(line) for line in Path(__file__).with_name("recorded.jsonl").read_text().splitlines()
]


def test_no_wrong_answer_and_few_unknown():
    wrong, answers = [], []
    for row in RECORDED:
        case = generate(row["seed"])
        assert case.digest == row["digest"], "the generator has changed"
        predicted = predict(case.before, case.after)
        wrong += [(case.seed, line) for line in wrong_answers(predicted, row["plan"])]
        answers += predicted.values()
    assert wrong == []
    assert set(answers) >= {"create", "update", "replace", "delete", "forget"}
    assert answers.count("unknown") < 0.02 * len(answers)


@pytest.mark.parametrize(
    ("predicted", "mistakes"),
    [
        ({"a.b[0]": "update"}, 0),
        ({"a.b[*]": "unknown"}, 0),
        ({"a.b[0]": "replace"}, 1),
        ({}, 1),
        ({"a.c": "unknown"}, 1),
    ],
)
def test_what_counts_as_wrong(predicted, mistakes):
    assert len(wrong_answers(predicted, {"a.b[0]": "update"})) == mistakes
