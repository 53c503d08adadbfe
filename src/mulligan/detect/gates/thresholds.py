"""Finds figures that a script or a CI job demands, and that are now easier to meet."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.gates.rules import COVERAGE_LOOSENED, LINT_LOOSENED
from mulligan.detect.gates.silenced_steps import purpose_of_run
from mulligan.detect.gates.task_changes import TaskChange
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.shell_words import names

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.gates.task_runs import Run

_NUMBER = r"\d+(?:\.\d+)?"
_VARIABLE = rf"(?<![\w.-])([A-Za-z]+_\w+) *[:?]?[:=] *['\"]?({_NUMBER})"
_OPTION = rf"(?<!\S)(--[\w-]+)[= ]({_NUMBER})"
_COMPARISON = rf"(?<![\w-])(-[lg][te]|[<>]=?) *({_NUMBER})|(?<=\w)([<>]=?)({_NUMBER})"
_LEAST, _MOST = names("min minimum floor under below"), names("max maximum limit allowed budget ceiling")
_MERITS = names("cov cover coverage score msi")
_FAULTS = names("warnings errors issues violations problems complexity duplicates vulnerabilities offenses")
_NO_MEASURES = names("version major minor timeout elapsed retry retries attempt attempts")


class _Bound(NamedTuple):
    name: str
    figure: str
    is_floor: bool

    def eased(self, old: _Bound) -> str:
        """The message, if this is easier to meet than the old one."""
        if self.is_floor and float(self.figure) < float(old.figure):
            return f"`{self.name}` now demands {self.figure}, down from {old.figure}"
        if not self.is_floor and float(self.figure) > float(old.figure):
            return f"`{self.name}` now allows {self.figure}, up from {old.figure}"
        return ""


def eased_thresholds(change: TaskChange) -> Iterator[Finding]:
    for path in change.paths:
        yield from _in_variables(change, path)
    waiting = {run.trail for run in change.before if run.line.startswith("sleep ")}  # these count tries or seconds
    for old, new in _differing_in_figures(change):
        is_coverage = "coverage" in topics_of(" ".join((new.source.text, *new.trail)))
        if old.trail in waiting or (purpose_of_run(new) == "chore" and not is_coverage):
            continue
        rule = COVERAGE_LOOSENED if is_coverage else LINT_LOOSENED
        for was, bound in zip(_bounds(old), _bounds(new), strict=False):
            if message := bound.eased(was):
                yield change.finding(rule, old, new.source, message, bound.figure)


def _in_variables(change: TaskChange, path: str) -> Iterator[Finding]:
    """Whichever program reads them."""
    scene = change.inventory.scene
    before, now = (_named_bounds(_VARIABLE, side.text(path) or "") for side in (scene.base, scene.head))
    for name in before.keys() & now.keys():
        if message := now[name].eased(before[name]):
            rule = COVERAGE_LOOSENED if "coverage" in topics_of(name) else LINT_LOOSENED
            line, evidence = change.inventory.edits(path).locate(name)
            yield rule.at(path, line, message, evidence)


def _named_bounds(pattern: str, text: str) -> dict[str, _Bound]:
    """Those whose names say both what is measured and which way is worse: `MIN_COVERAGE`, `--max-warnings`."""
    bounds = {}
    for name, figure in re.findall(pattern, text):
        is_threshold = has_word(name, ("threshold",))
        is_floor = has_word(name, _MERITS) and (is_threshold or has_word(name, _LEAST))
        is_ceiling = has_word(name, _FAULTS) and (is_threshold or has_word(name, _MOST))
        if is_floor or is_ceiling or name == "--fail-under":
            bounds[name] = _Bound(name, figure, not is_ceiling)
    return bounds


def _differing_in_figures(change: TaskChange) -> Iterator[tuple[Run, Run]]:
    """Each command of a gate that is gone, with the new one that differs from it in numbers alone."""
    kept = {run.line for run in change.now}
    fresh = {(_without_figures(run), place): run for run in change.fresh for place in (run.trail, None)}
    for run in (run for task in change.gates for run in change.old.of(*task)):
        if run.counts and not run.check and run.line not in kept:
            shape = _without_figures(run)
            if new := fresh.get((shape, run.trail)) or fresh.get((shape, None)):
                yield run, new


def _without_figures(run: Run) -> str:
    return re.sub(_NUMBER, "0", run.line)


def _bounds(run: Run) -> list[_Bound]:
    bounds = list(_named_bounds(_OPTION, run.line).values())
    if has_word(run.source.text, _NO_MEASURES) or re.search(r"\$[#?]", run.line):
        return bounds
    for parts in re.findall(_COMPARISON, run.line):
        operator, figure = filter(None, parts)
        fails_below = operator.startswith(("<", "-l")) == run.must_fail
        is_floor_by_custom = operator in ("<", ">=")  # in awk and the like: the figure itself passes
        is_the_shells_own = run.is_comparison and (operator.startswith("-") or run.line.startswith("(("))
        is_floor = fails_below if is_the_shells_own else is_floor_by_custom
        bounds.append(_Bound(run.source.text.partition("\n")[0], figure, is_floor))
    return bounds
