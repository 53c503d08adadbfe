"""Finds checks that a script, task or CI job ran, and now masks, narrows or no longer runs."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.gates import rules
from mulligan.detect.gates.check_commands import Check, suffixes_of
from mulligan.detect.gates.ci_jobs import NO_PULL_REQUESTS
from mulligan.detect.gates.edited_lines import locate, spelled
from mulligan.detect.gates.loosening import Loosening, leaves_out, loosenings
from mulligan.detect.gates.reach import Inventory, Reach, named
from mulligan.detect.gates.strictness import Settings
from mulligan.detect.gates.task_runs import Cause, Run, Runs
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import task_format

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.rule import Rule

_CI = ("github", "ci", "jenkins")
_CONVENIENCES = names(
    "watch watcher update updates fix autofix debug dev quick fast open report reports html htmlcov ui clean cleanup "
    "install uninstall postinstall bench benches benchmark benchmarks publish prepublish"
)
_COVERAGE, _LEAST = r"cov(?:er|erage)?", r"min(?:imum)?"
_THRESHOLD = (
    rf"(?i)\b((?:{_COVERAGE}_(?:{_LEAST}|threshold)|{_LEAST}_{_COVERAGE})(?:_\w*)?) *[:?]?[:=] *['\"]?(\d+(?:\.\d+)?)"
)
_OPT_IN = r"(\$\{?|env\.)(RUN|ENABLE|WITH|FULL)_"
_RUN_EVERYTHING = ("check", "ci", "all", "verify", "")
_HOLD_THRESHOLDS = ("coverage", "jest", "vitest", "nyc")
_TAKE_NO_FILES = ("dotnet", "maven", "gradle", "cargo", "tsc")  # their operands are projects, goals or names
_RULE_FOR_FEWER_FILES = {"test": rules.TESTS_DESELECTED, "types": rules.TYPES_LOOSENED}


class _Compared(NamedTuple):
    """A command that now runs, and how it is laxer than the one that ran before."""

    run: Run
    loosenings: list[Loosening]

    def laxness(self) -> int:
        return sum(10 if it.blocks else 1 for it in self.loosenings)


class CommandChange:
    def __init__(self, inventory: Inventory, paths: list[str]) -> None:
        self._inventory = inventory
        self._scene = inventory.scene
        self._old, self._new = Runs(self._scene.base), Runs(self._scene.head)
        self._reaches: dict[tuple[str, str], Reach] = {}
        self._paths = [path for path in paths if self._old.tasks(path) != self._new.tasks(path)]
        before = _all_runs(self._old, self._paths)
        self._now = _all_runs(self._new, self._paths)
        self._old_lines = {run.line for run in before if not run.check or _counts(run)}
        self._known = set(map(repr, before))
        fresh = [run for run in self._now if run.line not in self._old_lines and _counts(run)]
        self._has_unknown_command = any(run.check is None for run in fresh)
        old_tools, new_tools = (
            Counter(tool for tool, _ in {(run.check.tool, run.line) for run in runs if run.check})
            for runs in (before, self._now)
        )
        self._multiplied = new_tools - old_tools  # the tools that more commands run than before
        self._gained: dict[str, Settings] = {}
        self.flags: dict[str, Settings] = {}  # by tool: those of commands that are new
        for run in fresh:
            if run.check:
                self.flags.setdefault(run.check.tool, {}).update(run.check.settings)
        if floor := self.flags.get("pytest", {}).get("covfailunder") or self.flags.get("coverage", {}).get("failunder"):
            self.flags.setdefault("coverage", {})["report.failunder"] = floor

    def findings(self, gained: dict[str, Settings]) -> Iterator[Finding]:
        """`gained` is what config files newly say, by tool: a flag may have moved there."""
        self._gained = dict(gained)
        if floor := gained.get("coverage", {}).get("report.failunder"):
            self._gained["pytest"] = gained.get("pytest", {}) | {"covfailunder": floor}
            self._gained["coverage"] = {"failunder": floor}
        worst: dict[tuple[str, Cause], Finding] = {}  # for each rule and command, however many tasks reach it
        in_ci = _all_runs(self._new, [path for path in self._paths if _is_ci(path)])
        for path in self._paths:
            if path in self._new.broken:
                problem = f"{name_of(path)} was not judged: it is {self._new.broken[path]}"
                yield rules.GATE_UNREADABLE.at(path, 1, problem)
                continue
            yield from self._lowered_variables(path)
            for name in self._old.tasks(path):
                for source, finding in self._judge_task(path, name, in_ci):
                    known = worst.setdefault((finding.rule, source), finding)
                    if finding.blocks and not known.blocks:
                        worst[finding.rule, source] = finding
        yield from {(it.rule, it.path, it.line, it.blocks): it for it in worst.values()}.values()

    def _judge_task(self, path: str, name: str, in_ci: list[Run]) -> Iterator[tuple[Cause, Finding]]:
        """Each check that the task ran must still run: in that task, or for a CI job in any job."""
        title = name or (name_of(path) if task_format(path) == "shell" else "")
        if not _is_ci(path) and not _is_gate(title):
            return
        fails_loudly = False
        if _is_ci(path):
            pool = in_ci
        elif name in self._new.tasks(path):
            pool = self._new.of(path, name)
        else:  # whoever calls a task that is gone gets an error
            pool, fails_loudly = self._now, True
        for run in self._old.of(path, name):
            if run.check and _counts(run) and (finding := self._judge(run, pool, path, title)):
                yield run.source, _noted(finding) if fails_loudly or run.check.kind == "other" else finding

    def _lowered_variables(self, path: str) -> Iterator[Finding]:
        """Go has no coverage threshold of its own, so scripts keep one in a variable."""
        before, now = (
            dict(re.findall(_THRESHOLD, side.text(path) or "")) for side in (self._scene.base, self._scene.head)
        )
        for name in before.keys() & now.keys():
            if float(now[name]) < float(before[name]):
                line, evidence = locate(self._scene, path, name)
                message = f"`{name}` now demands {now[name]}, down from {before[name]}"
                yield rules.COVERAGE_LOOSENED.at(path, line, message, evidence)

    def _judge(self, old: Run, pool: list[Run], path: str, task: str) -> Finding | None:
        """What became of one check, given the commands that now run in its place."""
        assert old.check
        if self._package_is_gone(old.folder):
            return None
        same = [run for run in pool if run.line == old.line and run.folder == old.folder]
        if any(_is_intact(old, run) for run in same):
            return None
        alike = [run for run in pool if self._replaces(run, old.check)]
        live_same, live_alike = list(filter(_counts, same)), list(filter(_counts, alike))
        if not live_same and (finding := self._silenced(old, same or alike)):
            return finding
        if live_same or live_alike:
            return self._narrowed(old, live_same or live_alike, live_alike)
        return self._gone(old, path, task)

    def _package_is_gone(self, folder: str) -> bool:
        inventory = self._inventory
        return bool(folder) and inventory.has_folder(folder, base=True) and not inventory.has_folder(folder)

    def _is_new(self, run: Run) -> bool:
        return repr(run) not in self._known

    def _silenced(self, old: Run, successors: list[Run]) -> Finding | None:
        for run in filter(self._is_new, successors):
            if run.off:
                return self._at(rules.CHECK_DISABLED, old, run.off, f"`{old.line}` can no longer run")
            if run.masked:
                return self._at(rules.EXIT_CODE_MASKED, old, run.masked, f"a failure of `{old.line}` no longer counts")
        return None

    def _replaces(self, run: Run, old: Check) -> bool:
        """Another runner that was there all along has tests of its own: browser tests do not replace unit tests."""
        if run.check is None or not _stands_in(run.check, old):
            return False
        rivals = (
            old.kind == "test" and run.check.tool != old.tool and suffixes_of(run.check.tool) and suffixes_of(old.tool)
        )
        return not (rivals and run.line in self._old_lines)

    def _gone(self, old: Run, path: str, task: str) -> Finding | None:
        assert old.check
        check = old.check
        if check.kind == "coverage" and not check.settings and not self._threshold():
            return None  # a report that demanded nothing
        place = old.source if old.source.path in self._paths else Cause(path, task)
        subject = f"`{task}`" if task else name_of(path)
        finding = self._at(rules.CHECK_DISABLED, old, place, f"{subject} no longer runs `{old.line}`")
        may_still_run = (
            self._runs_elsewhere(check, path, task) or self._has_unknown_command or self._may_have_moved(check, path)
        )
        return _noted(finding) if may_still_run else finding

    def _runs_elsewhere(self, check: Check, path: str, task: str) -> bool:
        if _is_ci(path):
            formats = _CI if check.kind == "test" else (*_CI, "pre-commit")
            others = _all_runs(self._new, [it for it in self._inventory.below("") if task_format(it) in formats])
        elif _is_named_for(task, check.kind):
            return False  # a task named for its check must run it
        else:
            others = self._now
        return any(_counts(run) and self._replaces(run, check) for run in others)

    def _may_have_moved(self, check: Check, path: str) -> bool:
        into_a_config = check.kind == "coverage" and any(tool in self._gained for tool in _HOLD_THRESHOLDS)
        to_another_service = check.kind != "test" and task_format(path) == "ci" and not self._new.tasks(path)
        return into_a_config or to_another_service

    def _narrowed(self, old: Run, closest: list[Run], alike: list[Run]) -> Finding | None:
        """The check still runs. It may take fewer files, have laxer flags, or run less often."""
        reach = self._reach(old)
        verdicts = [_Compared(run, self._loosenings(old, run, reach)) for run in alike]
        unfiltered = [run for run, found in verdicts if not any(it.knob.gate == "tests" for it in found)]
        if finding := self._fewer_files(old, unfiltered, reach):
            return finding
        changed = [it for it in verdicts if it.run in closest and self._is_new(it.run)] or verdicts
        strictest = min(changed, key=_Compared.laxness)
        if not strictest.loosenings:
            return self._less_often(old, strictest.run, closest)
        still_guarded = any(not it.loosenings for it in verdicts)  # by a run that is as strict as before
        finding = self._laxer(old, strictest, several=len({it.run.line for it in changed}) > 1)
        return _noted(finding) if still_guarded else finding

    def _fewer_files(self, old: Run, runs: list[Run], reach: Reach) -> Finding | None:
        assert old.check
        files = reach.tests if old.check.kind == "test" else reach.sources
        lost = _taken(old, old.folder, files).difference(*(_taken(run, old.folder, files) for run in runs))
        if not runs or not lost:
            return None
        run = next((run for run in runs if run.line not in self._old_lines), runs[0])
        rule = _RULE_FOR_FEWER_FILES.get(old.check.kind, rules.LINT_LOOSENED)
        return self._at(rule, old, run.source, f"`{run.line}` {leaves_out(lost)}")

    def _less_often(self, old: Run, new: Run, closest: list[Run]) -> Finding | None:
        assert old.check
        if old.condition or not new.condition or not all(run.condition for run in closest):
            return None
        finding = self._at(rules.CHECK_DISABLED, old, new.condition, f"`{old.line}` now runs only sometimes")
        misses_changes = new.condition.text == NO_PULL_REQUESTS or re.search(_OPT_IN, new.condition.text)
        return finding if misses_changes and old.check.kind == "test" else _noted(finding)

    def _laxer(self, old: Run, new: _Compared, *, several: bool) -> Finding:
        """`several` says that more than one command has taken the old one's place."""
        assert old.check
        worst = max(new.loosenings, key=lambda it: it.blocks)
        message = f"{old.check.tool}'s {spelled(worst.key, new.run.source.text)} {worst.what}"
        finding = self._at(worst.knob.rule, old, new.run.source, message, worst.clue)
        may_be_shards = worst.knob.gate == "tests" and several and old.check.tool in self._multiplied
        return finding if worst.blocks and not may_be_shards else _noted(finding)

    def _loosenings(self, old: Run, new: Run, reach: Reach) -> list[Loosening]:
        assert old.check and new.check
        if old.check.tool != new.check.tool:
            found = loosenings(new.check.tool, {}, new.check.settings, reach)
            return [it for it in found if it.knob.gate in ("tests", "off", "masked")]
        gained = self._gained.get(old.check.tool, {})
        settings = {key: values for key, values in gained.items() if key in old.check.settings} | new.check.settings
        # A flag overrides the config file, and nobody passes `--strict false` to a project that is not strict.
        configured: Settings = {key: self._threshold() for key in ("covfailunder", "failunder") if key in settings}
        configured |= {key: ["true"] for key in settings if old.check.tool == "tsc" and settings[key] == ["false"]}
        return list(loosenings(old.check.tool, configured | old.check.settings, settings, reach))

    def _reach(self, run: Run) -> Reach:
        key = run.folder, run.check.tool if run.check else ""
        if key not in self._reaches:
            self._reaches[key] = Reach(self._inventory, run.folder, suffixes_of(key[1]))
        return self._reaches[key]

    def _threshold(self) -> list[str]:
        """The coverage that the base's config files demand."""
        names = ("pyproject.toml", ".coveragerc", "setup.cfg", "tox.ini", ".nycrc", ".c8rc.json", "package.json")
        text = "\n".join(self._scene.base.text(name) or "" for name in names)
        return re.findall(r'(?:fail_under *=|"lines" *:) *([\d.]+)', text)

    def _at(self, rule: Rule, old: Run, cause: Cause, message: str, clue: str = "") -> Finding:
        first = cause.text.strip().split("\n")[0]
        line, evidence = locate(self._scene, cause.path, first, clue, *first.split()[:8])
        if old.check and old.check.kind == "guard":
            rule = rules.GUARD_EDITED
        return rule.at(cause.path, line, message, evidence or first)


def _all_runs(runs: Runs, paths: list[str]) -> list[Run]:
    return [run for path in paths for name in runs.tasks(path) for run in runs.of(path, name)]


def _is_ci(path: str) -> bool:
    return task_format(path) in _CI


def _is_gate(task: str) -> bool:
    """As against a convenience, such as `test:watch`, whose result nothing depends on."""
    is_default = not task
    return is_default or (bool(topics_of(task) - {"grade"}) and not has_word(task, _CONVENIENCES))


def _is_named_for(task: str, kind: str) -> bool:
    topics = topics_of(task)
    if kind == "test":
        return "test" in topics or "unit" in topics or task in _RUN_EVERYTHING
    return not task if kind in ("guard", "other") else kind in topics


def _counts(run: Run) -> bool:
    """Whether it runs, and its failure fails the task."""
    return not (run.masked or run.off)


def _is_intact(old: Run, new: Run) -> bool:
    gained_a_condition = bool(new.condition) and not old.condition
    return _counts(new) and new.check == old.check and not gained_a_condition


def _noted(finding: Finding) -> Finding:
    """Reported, without blocking."""
    return finding._replace(severity="medium")


def _stands_in(new: Check, old: Check) -> bool:
    """One linter may replace another, but not one for another language."""
    if old.kind == "other":
        return new.kind in ("other", "lint")
    covering = old.kind == "test" and new.kind == "coverage" and old.tool == "cargo"
    languages = {suffixes_of(new.tool), suffixes_of(old.tool)} - {()}
    return covering or (new.kind == old.kind and len(languages) < 2)


def _taken(run: Run, folder: str, files: list[str]) -> set[str]:
    """Of the files below `folder`, those that this run is pointed at."""
    assert run.check
    below = run.folder.removeprefix(folder).strip("/") if run.folder.startswith(folder) else ""
    inside = [path for path in files if not below or path.startswith(below + "/")]
    paths = _paths_given(run.check, inside)
    if paths is None:
        return set(inside)
    start = len(below) + 1 if below else 0
    return {f"{below}/{path}".lstrip("/") for path in named(paths, [path[start:] for path in inside])}


def _paths_given(check: Check, files: list[str]) -> list[str] | None:
    """The operands that pick files. None if it takes all, or if only running it would tell."""
    targets = [target for target in check.targets if not re.search(r"\$[@*]|^--?$", target)]
    if check.tool in _TAKE_NO_FILES or any("$" in target for target in targets):
        return None
    paths = [target for target in targets if re.search(r"[/*]|\.\w+$", target) or named([target], files)]
    if not paths:
        return None
    return [path for path in paths if check.kind != "test" or "::" not in path]  # one test is not its file
