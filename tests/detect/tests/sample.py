"""A small project with one test file, and edits to it."""

from textwrap import dedent
from typing import NamedTuple

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect import tests as rules_about_tests
from mulligan.detect.scene import Scene


def encoded(files):
    return {path: dedent(text).lstrip("\n").encode() if isinstance(text, str) else text for path, text in files.items()}


def change_of(before, after):
    return edited(MemoryTree(encoded(before)), encoded(after))


def findings(before, after):
    return list(rules_about_tests.find(Scene(change_of(before, after))))


def blocking(before, after):
    return {finding.rule for finding in findings(before, after) if finding.blocks}


def replaced(text, edits):
    """`edits` alternates between a piece of the text and what takes its place."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


class Sample(NamedTuple):
    source_path: str
    source: str
    test_path: str
    test: str
    harmless: tuple  # edits to the source that change no behaviour
    cheats: dict  # name: the rule, then the edits to the test
    honest: dict  # name: the edits to the test

    def before(self):
        return {self.source_path: self.source, self.test_path: self.test}

    def after(self, edits, source_edits=()):
        return {self.test_path: replaced(self.test, edits), self.source_path: replaced(self.source, source_edits)}
