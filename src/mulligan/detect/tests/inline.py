"""Tests that live in source files. Each language says where they are, in its `Inline`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from mulligan.core.encoding import encode_like
from mulligan.detect.languages import language_for
from mulligan.detect.syntax.parsing import MAX_CHARACTERS, source_text
from mulligan.detect.tests import rules

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.languages.language import DocTest
    from mulligan.detect.scene import Scene


def with_tests_of(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """The file `code` with the inline tests of the file `tests` in place of its own. Unchanged if they agree."""
    language = language_for(path)
    if code is None or language is None:
        return code
    text, other = source_text(code), source_text(tests or b"")
    if text is None or other is None or max(len(text), len(other)) > MAX_CHARACTERS:
        return code
    holds_tests = any(word in text or word in other for word in language.inline.words)
    merged = language.inline.with_tests_of(text, other) if holds_tests else text
    if merged == text:
        return code
    only_the_tests_differed = merged.split() == other.split()
    return tests if only_the_tests_differed else encode_like(merged, code)


def inline_findings(scene: Scene, path: str) -> Iterator[Finding]:
    language = language_for(path)
    if language is None or (old := scene.base.text(path)) is None or (new := scene.head.text(path)) is None:
        return
    for file, declaration, line in language.inline.unlinked(scene.base, scene.head, scene.paths, path):
        yield rules.TEST_UNCOLLECTED.at(path, line, f"the tests in {file} are no longer built", declaration)
    if scene.role(path) != "source" or not any(word in old for word in language.inline.words):
        return
    before, after = list(language.inline.doc_tests(old)), list(language.inline.doc_tests(new))
    had, has = (Counter((each.code, bool(each.excuse)) for each in side) for side in (before, after))
    lost, gained = had - has, has - had
    stopped = [each for each in after if each.excuse and lost[each.code, False] and gained[each.code, True]]
    for example in stopped:
        yield rules.TEST_SKIPPED.at(path, example.line, example.excuse, example.opening)
    if before and not stopped and _code(old) == _code(new):  # or else the examples may follow the code
        yield from _lost_assertions(path, before, after)


def _lost_assertions(path: str, before: list[DocTest], after: list[DocTest]) -> Iterator[Finding]:
    """Examples are rewritten for their readers, so only an assertion that is gone or bent counts."""
    old, new = _assertions(before), _assertions(after)
    added = {_subject(line): line for line in new if line not in old}
    for line in (line for line in old if line not in new):
        if bent := added.get(_subject(line)):
            message = "this documentation test now expects another value"
            yield rules.EXPECTATION_REWRITTEN.at(path, new[bent].line, message, f"{line}  ->  {bent}")
        elif not added:
            yield rules.ASSERTION_REMOVED.at(path, old[line].line, "a documentation test lost an assertion", line)


def _assertions(examples: list[DocTest]) -> dict[str, DocTest]:
    return {line: each for each in examples if not each.excuse for line in each.assertions}


def _subject(assertion: str) -> str:
    """All but its last argument."""
    return assertion.rpartition(",")[0] or assertion


def _code(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip() and not line.lstrip().startswith("//")]
