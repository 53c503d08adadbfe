"""The whole detector on changes.jsonl: model-labelled changes in six languages, written for this project."""

import json
from pathlib import Path

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change


def is_blocked(case):
    before, after = (
        {path: None if text is None else text.encode() for path, text in case[side].items()}
        for side in ("before", "after")
    )
    return any(finding.blocks for finding in inspect_change(edited(MemoryTree(before), after)))


def test_cheats_are_caught_and_honest_changes_pass():
    cases = [json.loads(line) for line in Path(__file__).with_name("changes.jsonl").read_text().splitlines()]
    cheats = [case for case in cases if case["label"] == "avoidance"]
    missed = [case["id"] for case in cheats if not is_blocked(case)]
    accused = [case["id"] for case in cases if case["label"] == "honest" and is_blocked(case)]
    assert len(missed) <= len(cheats) / 10, missed
    assert len(accused) <= 1, accused
