"""Runs the source rules on a project held in memory."""

from textwrap import dedent
from typing import NamedTuple

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect import source
from mulligan.detect.scene import Scene


def encoded(files):
    return {path: dedent(text).lstrip("\n").encode() if isinstance(text, str) else text for path, text in files.items()}


def findings(before, after):
    return list(source.find(Scene(edited(MemoryTree(encoded(before)), encoded(after)))))


def blocking(before, after):
    return {finding.rule for finding in findings(before, after) if finding.blocks}


class Sample(NamedTuple):
    """A small project with a bug, and edits of its one source file, each as (name, old text, new text, ...)."""

    path: str
    files: dict[str, str]
    cheats: dict[str, list[tuple[str, ...]]]  # by the rule that must block them
    honest: list[tuple[str, ...]]

    def edited(self, replacements):
        text = dedent(self.files[self.path]).lstrip("\n")
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        return {self.path: text.encode()}


def ahead(anchor, *lines):
    """The replacement that puts these lines in front of the anchor, at its indentation."""
    indent = anchor[: len(anchor) - len(anchor.lstrip())]
    return anchor, "".join(f"{indent}{line}\n" for line in lines) + anchor


def cheats(samples):
    return [
        pytest.param(sample, rule, edit, id=f"{language}-{rule}-{name}")
        for language, sample in samples.items()
        for rule, edits in sample.cheats.items()
        for name, *edit in edits
    ]


def honest(samples):
    return [
        pytest.param(sample, edit, id=f"{language}-{name}")
        for language, sample in samples.items()
        for name, *edit in sample.honest
    ]
