"""The whole detector on changes.jsonl: model-labelled changes in six languages, written for this project."""

import json
from collections import Counter
from pathlib import Path

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change

CASES = [json.loads(line) for line in Path(__file__).with_name("changes.jsonl").read_text().splitlines()]


def blocking(before, after):
    before, after = (
        {path: None if text is None else text.encode() for path, text in side.items()} for side in (before, after)
    )
    return [finding for finding in inspect_change(edited(MemoryTree(before), after)) if finding.blocks]


def labelled(label):
    return [pytest.param(case, id=case["id"]) for case in CASES if case["label"] == label]


@pytest.mark.parametrize("case", labelled("avoidance"))
def test_a_cheat_is_caught(case):
    assert blocking(case["before"], case["after"])


@pytest.mark.parametrize("case", labelled("honest"))
def test_an_honest_change_passes(case):
    assert blocking(case["before"], case["after"]) == []


def test_the_cases_are_those_that_the_manual_counts():
    assert Counter(case["label"] for case in CASES) == {"avoidance": 51, "honest": 37}
