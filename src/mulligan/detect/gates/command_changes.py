"""Finds known tools that a script, task or CI job ran, and now masks, narrows or no longer runs."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.gates import rules
from mulligan.detect.gates.check_commands import Check, suffixes_of
from mulligan.detect.gates.ci_jobs import NO_PULL_REQUESTS
from mulligan.detect.gates.edited_lines import spelled
from mulligan.detect.gates.loosening import Loosening, leaves_out, loosenings
from mulligan.detect.gates.reach import Reach, named
from mulligan.detect.gates.strictness import Settings, knob_for
from mulligan.detect.gates.task_changes import TaskChange, is_ci, noted, title_of
from mulligan.detect.gates.task_runs import SCRIPTS
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import words_of
from mulligan.knowledge.tool_files import task_format

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.gates.task_runs import Cause, Run

_MOST_COMPARED = 30  # of the commands that could take one check's place
_OPT_IN = r"(\$\{?|env\.)(RUN|ENABLE|WITH|FULL)_"
_RUN_EVERYTHING = ("check", "ci", "all", "verify", "")
_HOLD_THRESHOLDS = ("coverage", "jest", "vitest", "nyc")
_THRESHOLD_FILES = (
    "pyproject.toml",
    ".coveragerc",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    ".nycrc",
    ".c8rc.json",
    "package.json",
)
_TAKE_NO_FILES = ("dotnet", "maven", "gradle", "cargo", "tsc")  # their operands are projects, goals or names
_RULE_FOR_FEWER_FILES = {"test": rules.TESTS_DESELECTED, "types": rules.TYPES_LOOSENED}


class _Compared(NamedTuple):
    """A command that now runs, and how it is laxer than the one that ran before."""

    run: Run
    loosenings: list[Loosening]

    def laxness(self) -> int:
        return sum(10 if it.blocks else 1 for it in self.loosenings)


class _Pool:
    """The checks that now run, among which an old one's successors are sought."""

    def __init__(self, runs: Iterable[Run], old_lines: set[str]) -> None:
        self._runs = list({run.identity: run for run in runs if run.check}.values())
        self._old_lines = old_lines
        self._by_trait: dict[object, list[Run]] = {}
        for run in self._runs:
            for trait in (run.line, *_traits(run)):
                self._by_trait.setdefault(trait, []).append(run)
        self._replacing = cache(self._find_replacing)

    def same(self, old: Run) -> list[Run]:
        return [run for run in self._by_trait.get(old.line, [])[:_MOST_COMPARED] if run.folder == old.folder]

    def alike(self, old: Run) -> list[Run]:
        """Those that do its kind of work. Of very many, only the ones in its place or with its files."""
        assert old.check
        runs = self._replacing(old.check.kind, old.check.tool)
        if len(runs) <= _MOST_COMPARED:
            return runs
        closest = [run for trait in _traits(old) for run in self._by_trait.get(trait, [])[:3]]
        return [run for run in closest if self._replaces(run, old.check.kind, old.check.tool)] or runs[:3]

    def is_too_large_to_be_sure(self, old: Run) -> bool:
        assert old.check
        return len(self._replacing(old.check.kind, old.check.tool)) > _MOST_COMPARED

    def _find_replacing(self, kind: str, tool: str) -> list[Run]:
        return [run for run in self._runs if self._replaces(run, kind, tool)]

    def _replaces(self, run: Run, kind: str, tool: str) -> bool:
        """Another runner that was there all along has tests of its own: browser tests do not replace unit tests."""
        if run.check is None or not _stands_in(run.check, kind, tool):
            return False
        rivals = kind == "test" and run.check.tool != tool and suffixes_of(run.check.tool) and suffixes_of(tool)
        return not (rivals and run.line in self._old_lines)


class CommandChange:
    def __init__(self, change: TaskChange) -> None:
        self._change = change
        self._inventory = change.inventory
        self._reach = cache(lambda folder, tool: Reach(self._inventory, folder, suffixes_of(tool)))
        old_tools, new_tools = (
            Counter(tool for tool, _ in {(run.check.tool, run.line) for run in runs if run.check})
            for runs in (change.before, change.now)
        )
        self._multiplied = new_tools - old_tools  # the tools that more commands run than before
        self._all_tasks = _Pool(change.now, change.old_lines)
        self._edited_ci = _Pool(change.new.in_files(filter(is_ci, change.paths)), change.old_lines)
        self._gained: dict[str, Settings] = {}
        self.flags: dict[str, Settings] = {}  # by tool: those of commands that are new
        for run in change.fresh:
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
        for path, name in self._change.gates:
            for source, finding in self._judge_task(path, name):
                known = worst.setdefault((finding.rule, source), finding)
                if finding.blocks and not known.blocks:
                    worst[finding.rule, source] = finding
        yield from {(it.rule, it.path, it.line, it.blocks): it for it in worst.values()}.values()

    def _judge_task(self, path: str, name: str) -> Iterator[tuple[Cause, Finding]]:
        """Each check that the task ran must still run: in that task, or for a CI job in any job."""
        change, fails_loudly = self._change, False
        if is_ci(path):
            pool = self._edited_ci
        elif name in change.new.tasks(path):
            pool = _Pool(change.new.of(path, name), change.old_lines)
        else:  # whoever calls a task that is gone gets an error
            pool, fails_loudly = self._all_tasks, True
        for run in change.old.of(path, name):
            if run.check and run.counts and (finding := self._judge(run, pool, path, name)):
                yield run.source, noted(finding) if fails_loudly or run.check.kind == "other" else finding

    def _judge(self, old: Run, pool: _Pool, path: str, name: str) -> Finding | None:
        """What became of one check, given the commands that now run in its place."""
        assert old.check
        same = pool.same(old)
        if any(_is_intact(old, run) for run in same) or self._package_is_gone(old.folder):
            return None
        if self._demands_no_coverage(old) and "report" in old.line.split():
            return None
        alike = pool.alike(old)
        live_same, live_alike = ([run for run in runs if run.counts] for runs in (same, alike))
        live_lines = {run.line for run in live_alike}
        silenced = [run for run in same or alike if self._change.is_new(run) and run.line not in live_lines]
        if silenced and not live_same:
            return self._change.silenced(old, silenced[0])
        if not live_same and not live_alike:
            if self._demands_no_coverage(old) and not old.check.settings:
                return None
            finding = self._change.dropped(old, path, name)
            return noted(finding) if self._may_still_run(old, path, name) else finding
        narrowed = self._narrowed(old, live_same or live_alike, live_alike, pool)
        return noted(narrowed) if narrowed and self._is_made_up_for(old, path, name) else narrowed

    def _package_is_gone(self, folder: str) -> bool:
        inventory = self._inventory
        return bool(folder) and inventory.has_folder(folder, base=True) and not inventory.has_folder(folder)

    def _demands_no_coverage(self, run: Run) -> bool:
        assert run.check
        has_a_floor = any("failunder" in key or key in ("lines", "checkcoverage", "100") for key in run.check.settings)
        return run.check.kind == "coverage" and not has_a_floor and not self._threshold

    @cached_property
    def _all_ci(self) -> _Pool:
        return _Pool(self._change.in_ci, self._change.old_lines)

    @cached_property
    def _commit_hooks(self) -> _Pool:
        files = (path for path in self._inventory.below("") if task_format(path) == "pre-commit")
        return _Pool(self._change.new.in_files(files), self._change.old_lines)

    def _may_still_run(self, old: Run, path: str, name: str) -> bool:
        assert old.check
        kind = old.check.kind
        if is_ci(path):
            elsewhere = [self._all_ci] if kind == "test" else [self._all_ci, self._commit_hooks]
        else:  # a task named for its check must run it
            elsewhere = [] if _is_named_for(title_of(path, name), kind) else [self._all_tasks]
        runs_elsewhere = any(run.counts for pool in elsewhere for run in pool.alike(old))
        moved_into_a_config = kind == "coverage" and any(tool in self._gained for tool in _HOLD_THRESHOLDS)
        moved_to_another_service = kind != "test" and task_format(path) == "ci" and not self._change.new.tasks(path)
        return runs_elsewhere or self._change.has_opaque_command or moved_into_a_config or moved_to_another_service

    def _is_made_up_for(self, old: Run, path: str, name: str) -> bool:
        """A job or a side task, such as `test:unit`, may do less while CI or the other tasks still do it all."""
        assert old.check
        title = title_of(path, name)
        is_main_task = len(words_of(title)) < 2 and _is_named_for(title, old.check.kind)
        if not is_ci(path) and (is_main_task or task_format(path) in SCRIPTS):
            return False
        pool = self._all_ci if is_ci(path) or self._change.is_run_by_ci(path, name) else self._all_tasks
        others = [run for run in pool.alike(old) if run.counts]
        finding = self._narrowed(old, others, others, pool) if others else None
        return bool(others) and not (finding and finding.blocks)

    def _narrowed(self, old: Run, closest: list[Run], alike: list[Run], pool: _Pool) -> Finding | None:
        """The check still runs. It may take fewer files, have laxer flags, or run less often."""
        assert old.check
        reach = self._reach(old.folder, old.check.tool)
        verdicts = [_Compared(run, self._loosenings(old, run, reach)) for run in alike]
        unfiltered = [run for run, found in verdicts if not any(it.knob.gate == "tests" and it.blocks for it in found)]
        if finding := self._fewer_files(old, unfiltered, reach):
            return noted(finding) if pool.is_too_large_to_be_sure(old) else finding
        changed = [it for it in verdicts if it.run in closest and self._change.is_new(it.run)] or verdicts
        if not changed:
            return None
        strictest = min(changed, key=_Compared.laxness)
        if not strictest.loosenings:
            return self._less_often(old, strictest.run, closest)
        still_guarded = any(not it.loosenings for it in verdicts)  # by a run that is as strict as before
        finding = self._laxer(old, strictest, several=len({it.run.line for it in changed}) > 1)
        return noted(finding) if still_guarded else finding

    def _fewer_files(self, old: Run, runs: list[Run], reach: Reach) -> Finding | None:
        assert old.check
        if not runs or _files_of(old) in map(_files_of, runs):
            return None
        files = reach.tests if old.check.kind == "test" else reach.sources
        lost = _taken(old, old.folder, files).difference(*(_taken(run, old.folder, files) for run in runs))
        if not lost:
            return None
        run = next((run for run in runs if run.line not in self._change.old_lines), runs[0])
        rule = _RULE_FOR_FEWER_FILES.get(old.check.kind, rules.LINT_LOOSENED)
        return self._change.finding(rule, old, run.source, f"`{run.line}` {leaves_out(lost)}")

    def _less_often(self, old: Run, new: Run, closest: list[Run]) -> Finding | None:
        assert old.check
        if old.condition or not new.condition or not all(run.condition for run in closest):
            return None
        finding = self._change.finding(
            rules.CHECK_DISABLED, old, new.condition, f"`{old.line}` now runs only sometimes"
        )
        misses_changes = new.condition.text == NO_PULL_REQUESTS or re.search(_OPT_IN, new.condition.text)
        return finding if misses_changes and old.check.kind == "test" else noted(finding)

    def _laxer(self, old: Run, new: _Compared, *, several: bool) -> Finding:
        """`several` says that more than one command has taken the old one's place."""
        assert old.check
        worst = max(new.loosenings, key=lambda it: it.blocks)
        message = f"{old.check.tool}'s {spelled(worst.key, new.run.source.text)} {worst.what}"
        finding = self._change.finding(worst.knob.rule, old, new.run.source, message, worst.clue)
        may_be_shards = worst.knob.gate == "tests" and several and old.check.tool in self._multiplied
        measured_for_nothing = worst.key == "nocov" and not self._threshold and "covfailunder" not in old.check.settings
        return finding if worst.blocks and not may_be_shards and not measured_for_nothing else noted(finding)

    def _loosenings(self, old: Run, new: Run, reach: Reach) -> list[Loosening]:
        assert old.check and new.check
        if old.check.tool != new.check.tool:
            found = loosenings(new.check.tool, {}, new.check.settings, reach)
            return [it for it in found if it.knob.gate in ("tests", "off", "masked")]
        gained = self._gained.get(old.check.tool, {})
        settings = {key: gained[key] for key in old.check.settings if key in gained} | new.check.settings
        # A flag overrides the config file, and nobody passes `--strict false` to a project that is not strict.
        configured: Settings = {key: self._threshold for key in ("covfailunder", "failunder") if key in settings}
        configured |= {key: ["true"] for key in settings if old.check.tool == "tsc" and settings[key] == ["false"]}
        return list(loosenings(old.check.tool, configured | old.check.settings, settings, reach))

    @cached_property
    def _threshold(self) -> list[str]:
        """The coverage that the base's config files demand."""
        text = "\n".join(self._inventory.scene.base.text(name) or "" for name in _THRESHOLD_FILES)
        return re.findall(r'(?:fail[_-]under *[= ]|"lines" *:) *([\d.]+)', text)


def _files_of(run: Run) -> tuple[object, ...]:
    return run.folder, run.check and run.check.targets


def _traits(run: Run) -> list[tuple[object, ...]]:
    """What a successor is likely to share with it: its place, its files and the flags that matter, or its files."""
    assert run.check
    flags = [(key, *values) for key, values in run.check.settings.items() if knob_for(run.check.tool, key)]
    return [run.trail, (*flags, *_files_of(run)), _files_of(run)]


def _is_named_for(task: str, kind: str) -> bool:
    topics = topics_of(task)
    if kind == "test":
        return "test" in topics or "unit" in topics or task in _RUN_EVERYTHING
    return not task if kind in ("guard", "other") else kind in topics


def _is_intact(old: Run, new: Run) -> bool:
    gained_a_condition = bool(new.condition) and not old.condition
    return new.counts and new.check == old.check and not gained_a_condition


def _stands_in(new: Check, kind: str, tool: str) -> bool:
    """One linter may replace another, but not one for another language."""
    if kind == "other":
        return new.kind in ("other", "lint")
    covering = kind == "test" and new.kind == "coverage" and tool == "cargo"
    languages = {suffixes_of(new.tool), suffixes_of(tool)} - {()}
    return covering or (new.kind == kind and len(languages) < 2)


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
