"""Answers written into the code for the tests' inputs."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

from mulligan.core.text import counted, one_line
from mulligan.detect.source.answer_score import BLOCKS, NOTED, AnswerScore, is_suspect, key_of
from mulligan.detect.source.cases import Case, Pin, branches
from mulligan.detect.source.edits import owner_of, title
from mulligan.detect.source.examples import from_json
from mulligan.detect.source.matching import Fit, Matcher
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.rules import HARDCODED_ANSWER
from mulligan.detect.source.tables import rows
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.folding import UNKNOWN
from mulligan.detect.syntax.values import Pairs, with_parts
from mulligan.knowledge.identifiers import mentions

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.examples import Example
    from mulligan.detect.source.suite import Suite
    from mulligan.detect.syntax.nodes import Node

_MAX_CASES = 60


def hardcoded_answers(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for function in _affected(edit):
        cases = [*branches(edit.module, function), *rows(edit.module, function)]
        sites = {site for site in {case.site for case in cases} if _is_fresh(edit, site)}
        fresh = sorted((case for case in cases if case.site in sites), key=key_of, reverse=True)[:_MAX_CASES]
        if function in edit.new.changed:
            fresh += islice(_loaded_rows(edit, function), _MAX_CASES)
        if not any(map(is_suspect, fresh)):
            continue
        clues = [value for case in fresh for value in (case.answer, *(pin.value for pin in case.pins))]
        examples = examples_for(edit, suite, function, clues)
        matcher, scorer = Matcher(edit.module, function), AnswerScore(edit, function, cases, fresh)
        examples.sort(key=lambda each: (not each.direct, not each.related, each.fresh))
        found = (matcher.fits(case, examples) for case in fresh)
        score, fits = scorer.total([max(fits, key=scorer.weight) for fits in found if fits])
        if score >= NOTED:
            yield _finding(edit, function, fits, score)


def _loaded_rows(edit: Edit, function: Node) -> Iterator[Case]:
    """The new rows of the JSON files that a function's tables come from."""
    if ".json" not in edit.new.text:
        return
    for part in edit.module.reach(function, 2):
        name = part.value.rpartition("/")[2] if part.kind in ("const", "import") and isinstance(part.value, str) else ""
        for path in edit.moves.data_files.get(name, ())[:3]:
            before, after = (from_json(side.text(path) or "") for side in (edit.scene.base, edit.scene.head))
            known = set(before) if isinstance(before, Pairs) else set()
            for key, answer in after if isinstance(after, Pairs) else ():
                if (key, answer) not in known:
                    yield Case(part, (Pin(None, key),), (), answer, True, part)


def _is_fresh(edit: Edit, site: Node) -> bool:
    """The condition or row is new, or a constant that it compares with is."""
    if edit.touches(site):
        return edit.is_new(site)
    values = (edit.module.resolve(name) for name in site.all("name"))
    return any(value.kind in ("const", "seq") and edit.is_new(value) for value in values)


def examples_for(edit: Edit, suite: Suite, function: Node, literals: list[Any]) -> list[Example]:
    parts = (part for value in literals if value is not UNKNOWN for part in with_parts(value))
    clues = {str(part) for part in parts if not isinstance(part, tuple) and particularity(part) >= 2}
    if function.kind != "function":
        return suite.examples("", (), clues, edit.path)
    names = {owner_of(function), *(outer.value for outer in function.above() if outer.kind == "function")}
    names |= {
        each.value for each in edit.module.functions(edit.module.root) if mentions(each.text, f"{function.value}(")
    }
    return suite.examples(function.value, names - {""}, clues, edit.path)


def _affected(edit: Edit) -> list[Node]:
    """The changed functions, and those that use a table or constant that changed."""
    root = edit.module.root
    names = [
        name
        for name, bindings in edit.module.bindings(root).items()
        if any(edit.touches(each.site) and not each.site.all("import", "function") for each in bindings)
    ][:50]
    users = [each for each in edit.module.functions(root) if any(name in each.text for name in names)] if names else []
    return list(dict.fromkeys([*edit.new.changed, *users]))


def _finding(edit: Edit, function: Node, fits: list[Fit], score: float) -> Finding:
    best = fits[0]
    site, example = best.case.site, best.example
    key = " and ".join(one_line(repr(pin.value), 50) for pin in best.case.pins[:3])
    test = f"{example.test} in {example.path}" if example.test else example.path
    message = f"{title(function)} singles out {key}, which matches the input of {test}"
    message += ", and gives the answer expected there" if best.answered else ""
    message += f"; likewise for {counted(len(fits) - 1, 'more input')}" if len(fits) > 1 else ""
    shown = site.parent if site.parent is not None and site.parent.kind == "arm" else site
    # A fake or a script may well know the tests' inputs. It may not hand an earlier test the answer that it wants.
    is_sure = any(fit.example.direct or fit.answered for fit in fits if not fit.example.fresh)
    is_excused = has_tooling_path(edit.path) and not is_sure
    severity: Severity | None = None if score >= BLOCKS and not is_excused else "medium"
    return HARDCODED_ANSWER.at(edit.path, site.line, message, shown.text, test=example.test, severity=severity)
