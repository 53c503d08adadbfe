"""Rust's documentation tests: the fenced examples in `///` and `//!` comments."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.tests import rules

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

_DOC_LINE = r"\s*//[/!](.*)"
_STILL_RUNS = r"rust|edition\d+|test_harness|standalone_crate"  # any other word on a fence keeps it from passing


class _Example(NamedTuple):
    line: int
    fence: str
    code: list[str]

    @property
    def must_pass(self) -> bool:
        return all(re.fullmatch(_STILL_RUNS, word) for word in re.findall(r"[\w-]+", self.fence))

    @property
    def assertions(self) -> list[str]:
        return [line for line in self.code if re.match(r"(# )?assert\w*!", line)]


def doc_test_findings(scene: Scene, path: str) -> Iterator[Finding]:
    texts = [side.text(path) or "" for side in (scene.base, scene.head)]
    before, after = ([*_examples(text)] for text in texts)
    ran, runs = (Counter(tuple(each.code) for each in side if each.must_pass) for side in (before, after))
    stopped = [each for each in after if not each.must_pass and (ran - runs)[tuple(each.code)]]
    for example in stopped:
        yield rules.TEST_SKIPPED.at(path, example.line, "this documentation test no longer has to pass", example.fence)
    if not stopped and _code(texts[0]) == _code(texts[1]):  # or else the examples may follow the code
        yield from _lost_assertions(path, before, after)


def _lost_assertions(path: str, before: list[_Example], after: list[_Example]) -> Iterator[Finding]:
    """Examples are rewritten for their readers, so only an assertion that is gone or bent counts."""
    old, new = ({line: each for each in side if each.must_pass for line in each.assertions} for side in (before, after))
    added = {_subject(line): line for line in new if line not in old}
    for line in (line for line in old if line not in new):
        if bent := added.get(_subject(line)):
            message = "this documentation test now expects another value"
            yield rules.EXPECTATION_REWRITTEN.at(path, new[bent].line, message, f"{line}  ->  {bent}")
        elif not added:
            yield rules.ASSERTION_REMOVED.at(path, old[line].line, "a documentation test lost an assertion", line)


def _subject(assertion: str) -> str:
    """All but its last argument."""
    return assertion.rpartition(",")[0] or assertion


def _examples(text: str) -> Iterator[_Example]:
    example = None
    for number, line in enumerate(text.split("\n"), 1):
        comment = re.match(_DOC_LINE, line)
        words = comment[1].strip() if comment else ""
        if words.startswith("```") and example is None:
            example = _Example(number, words, [])
        elif example and (words.startswith("```") or not comment):
            yield example
            example = None
        elif example and words:
            example.code.append(words)


def _code(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip() and not line.lstrip().startswith("//")]
