"""Finds figures that a script or a CI job demands, and that are now easier to meet."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mulligan.core.findings import Finding
from mulligan.detect.gates.rules import COVERAGE_LOOSENED, LINT_LOOSENED
from mulligan.detect.gates.task_changes import TaskChange
from mulligan.detect.gates.task_runs import Run
from mulligan.knowledge.check_names import Purpose, topics_of
from mulligan.knowledge.identifiers import has_word, words_of
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.shell_words import names

_NUMBER = r"\d+(?:\.\d+)?"
_VARIABLE = rf"(?<![\w.-])([A-Za-z]+_\w+|THRESHOLD) *(?:[:?]?[:=]|:-) *['\"]?({_NUMBER})"
_OPTION = rf"(?<!\S)(--[\w-]+)[= ]({_NUMBER})"
_COMPARISON = rf"(?<![\w-])(-[lg][te]|[<>]=?) *({_NUMBER})|(?<=\w)([<>]=?)({_NUMBER})"
_LEAST = names("min minimum floor under below least threshold")
_MOST = names("max maximum limit allowed budget ceiling threshold")
_MERITS = names("cov cover coverage score msi")
_FAULTS = names("warnings errors issues violations problems complexity duplicates vulnerabilities offenses")
_NO_MEASURES = names("version major minor timeout elapsed retry retries attempt attempts")


class _Bound(NamedTuple):
    name: str
    figure: str
    is_floor: bool
    is_coverage: bool = False

    def eased(self, old_figure: str) -> str:
        """The message, if this is easier to meet than it was."""
        if self.is_floor and float(self.figure) < float(old_figure):
            return f"`{self.name}` now demands {self.figure}, down from {old_figure}"
        if not self.is_floor and float(self.figure) > float(old_figure):
            return f"`{self.name}` now allows {self.figure}, up from {old_figure}"
        return ""


def eased_variables(change: TaskChange) -> Iterator[Finding]:
    """Whichever program reads them."""
    sides = change.inventory.scene.base, change.inventory.scene.head
    for path in change.paths:
        before, now = (_named_bounds(_VARIABLE, side.text(path) or "", name_of(path)) for side in sides)
        for name in before.keys() & now.keys():
            if message := now[name].eased(before[name].figure):
                rule = COVERAGE_LOOSENED if now[name].is_coverage else LINT_LOOSENED
                line, evidence = change.inventory.edits(path).locate(name)
                yield rule.at(path, line, message, evidence)


def eased_command(change: TaskChange, old: Run, new: Run, purpose: Purpose) -> Finding | None:
    """The two differ in numbers alone."""
    is_coverage = "coverage" in topics_of(" ".join((new.source.text, *new.trail)))
    for was, bound in zip(_bounds(old), _bounds(new), strict=False):
        if (message := bound.eased(was.figure)) and (is_coverage or purpose != "chore"):
            rule = COVERAGE_LOOSENED if is_coverage else LINT_LOOSENED
            return change.finding(rule, old, new.source, message, bound.figure)
    return None


def _named_bounds(pattern: str, text: str, file: str = "") -> dict[str, _Bound]:
    """Those whose names say both what is measured and which way is worse: `MIN_COVERAGE`, `--max-warnings`."""
    bounds = {}
    for found in re.finditer(pattern, text):
        name, figure = found.groups()
        is_bare = set(words_of(name)) <= {"at", *_LEAST}  # `THRESHOLD` or `--at-least` is about what comes before it
        subject = f"{file} {text[max(found.start() - 100, 0) : found.start()]}" if is_bare else name
        is_floor = has_word(subject, _MERITS) and has_word(name, _LEAST)
        is_ceiling = has_word(name, _FAULTS) and has_word(name, _MOST)
        if is_floor or is_ceiling or name == "--fail-under":
            bounds[name] = _Bound(name, figure, not is_ceiling, "coverage" in topics_of(subject))
    return bounds


def _bounds(run: Run) -> list[_Bound]:
    bounds = list(_named_bounds(_OPTION, run.line).values())
    if (given := re.fullmatch(rf"((?:python |node )?\S+) ({_NUMBER})", run.line)) and has_word(given[1], _MERITS):
        bounds.append(_Bound(given[1], given[2], is_floor=True))  # as in `./check-coverage 80`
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
