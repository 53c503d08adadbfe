"""Finds known tools that a task no longer runs, or runs on fewer files, with laxer flags or less often."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from mulligan.core.findings import Finding
from mulligan.detect.gates import rules
from mulligan.detect.gates.check_commands import suffixes_of
from mulligan.detect.gates.ci_jobs import NO_PULL_REQUESTS
from mulligan.detect.gates.edited_lines import spelled
from mulligan.detect.gates.loosening import Loosening, leaves_out, loosenings
from mulligan.detect.gates.reach import Reach, named
from mulligan.detect.gates.strictness import Settings
from mulligan.detect.gates.successors import Place, Places
from mulligan.detect.gates.task_changes import Task, TaskChange, is_ci, noted
from mulligan.detect.gates.task_runs import SCRIPTS, Run
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import words_of
from mulligan.knowledge.tool_files import task_format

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


class KnownTools:
    def __init__(self, change: TaskChange, places: Places, gained: dict[str, Settings]) -> None:
        """`gained` is what config files newly say, by tool: a flag may have moved there."""
        self._change, self._places, self._gained = change, places, gained
        self._inventory = change.inventory
        self._reach = cache(lambda folder, tool: Reach(self._inventory, folder, suffixes_of(tool)))
        old_tools, new_tools = (
            Counter({run.line: run.tool for run in runs}.values()) for runs in (change.before, change.now)
        )
        self._multiplied = new_tools - old_tools  # the tools that more commands run than before

    def gates_nothing(self, old: Run) -> bool:
        """Its package is gone, or it only prints the coverage."""
        if not old.check:
            return False
        return self._inventory.lost_folder(old.folder) or ("report" in old.operands and self._only_measures(old))

    def judge(self, old: Run, place: Place, task: Task) -> Finding | None:
        """What became of one check, given the commands that now count in its place."""
        same = place.same(old)
        if any(run.check == old.check and (old.condition or not run.condition) for run in same):
            return None
        if alike := place.alike(old) or same:
            narrowed = self._narrowed(old, same or alike, alike, place)
            return noted(narrowed) if narrowed and self._is_made_up_for(old, task) else narrowed
        only_shapes_a_report = all("report" in key for key in old.settings)
        if self._only_measures(old) and only_shapes_a_report:
            return None
        finding = self._change.dropped(old, task)
        return noted(finding) if self._may_still_run(old, task) else finding

    def _only_measures(self, run: Run) -> bool:
        return run.kind == "coverage" and not self._demands_coverage(run)

    def _demands_coverage(self, run: Run) -> bool:
        has_a_floor = any("failunder" in key or key in ("lines", "checkcoverage", "100") for key in run.settings)
        return has_a_floor or bool(self._inventory.coverage_floors(run.folder))

    def _may_still_run(self, old: Run, task: Task) -> bool:
        places = self._places
        if is_ci(task.path) or task.is_a_release:
            elsewhere = [places.all_ci] if old.kind == "test" else [places.all_ci, places.commit_hooks]
        else:  # a task named for its check must run it
            elsewhere = [] if _is_named_for(task.title, old.kind) else [places.edited_tasks]
        runs_elsewhere = any(place.alike(old) for place in elsewhere)
        moved_into_a_config = old.kind == "coverage" and any(tool in self._gained for tool in _HOLD_THRESHOLDS)
        left_its_service = task_format(task.path) == "ci" and not self._change.new.tasks(task.path)
        may_have_moved = moved_into_a_config or (left_its_service and old.kind != "test")
        return runs_elsewhere or may_have_moved or self._change.has_opaque_command

    def _is_made_up_for(self, old: Run, task: Task) -> bool:
        """A job or a side task, such as `test:unit`, may do less while CI or the other tasks still do it all."""
        is_main_task = len(words_of(task.title)) < 2 and _is_named_for(task.title, old.kind)
        if not is_ci(task.path) and (is_main_task or task_format(task.path) in SCRIPTS):
            return False
        place = self._places.all_ci if is_ci(task.path) or task in self._change.run_by_ci else self._places.edited_tasks
        others = place.alike(old)
        finding = self._narrowed(old, others, others, place)
        return bool(others) and not (finding and finding.blocks)

    def _narrowed(self, old: Run, closest: list[Run], alike: list[Run], place: Place) -> Finding | None:
        """The check still runs. It may take fewer files, have laxer flags, or run less often."""
        reach = self._reach(old.folder, old.tool)
        verdicts = [_Compared(run, self._loosenings(old, run, reach)) for run in alike]
        unfiltered = [run for run, found in verdicts if not any(it.knob.gate == "tests" and it.blocks for it in found)]
        if finding := self._fewer_files(old, unfiltered, reach):
            return noted(finding) if place.is_too_large_to_be_sure(old) else finding
        changed = [it for it in verdicts if it.run in closest and self._change.is_new(it.run)] or verdicts
        if not changed:
            return None
        strictest = min(changed, key=_Compared.laxness)
        if not strictest.loosenings:
            return self._less_often(old, strictest.run, closest)
        worst = max(strictest.loosenings, key=lambda it: it.blocks)
        message = f"{old.tool}'s {spelled(worst.key, strictest.run.source.text)} {worst.what}"
        finding = self._change.finding(worst.knob.rule, old, strictest.run.source, message, worst.clue)
        still_guarded = any(not it.loosenings for it in verdicts)  # by a run that is as strict as before
        was_split = len({it.run.line for it in changed}) > 1 and old.tool in self._multiplied
        may_be_shards = was_split and worst.knob.gate == "tests"
        return finding if worst.blocks and not still_guarded and not may_be_shards else noted(finding)

    def _fewer_files(self, old: Run, runs: list[Run], reach: Reach) -> Finding | None:
        if not runs or any(run.files == old.files for run in runs):
            return None
        files = reach.tests if old.kind == "test" else reach.sources
        lost = _taken(old, old.folder, files).difference(*(_taken(run, old.folder, files) for run in runs))
        if not lost:
            return None
        run = next((run for run in runs if run.line not in self._change.old_lines), runs[0])
        rule = _RULE_FOR_FEWER_FILES.get(old.kind, rules.LINT_LOOSENED)
        return self._change.finding(rule, old, run.source, f"`{run.line}` {leaves_out(lost)}")

    def _less_often(self, old: Run, new: Run, closest: list[Run]) -> Finding | None:
        if old.condition or not new.condition or not all(run.condition for run in closest):
            return None
        message = f"`{old.line}` now runs only sometimes"
        finding = self._change.finding(rules.CHECK_DISABLED, old, new.condition, message)
        misses_changes = new.condition.text == NO_PULL_REQUESTS or re.search(_OPT_IN, new.condition.text)
        return finding if misses_changes and old.kind == "test" else noted(finding)

    def _loosenings(self, old: Run, new: Run, reach: Reach) -> list[Loosening]:
        if old.tool != new.tool:
            found = loosenings(new.tool, {}, new.settings, reach)
            return [it for it in found if it.knob.gate in ("tests", "off", "masked")]
        gained = self._gained.get(old.tool, {})
        settings = {key: gained[key] for key in old.settings if key in gained} | new.settings
        if "nocov" in settings and not self._demands_coverage(old):
            settings.pop("nocov")
        # A flag overrides the config file, and nobody passes `--strict false` to a project that is not strict.
        floors = settings.keys() & {"covfailunder", "failunder"}
        configured: Settings = {key: self._inventory.coverage_floors(old.folder)[:1] for key in floors}
        configured |= {key: ["true"] for key in settings if old.tool == "tsc" and settings[key] == ["false"]}
        return list(loosenings(old.tool, configured | old.settings, settings, reach))


def _is_named_for(task: str, kind: str) -> bool:
    topics = topics_of(task)
    if kind == "test":
        return "test" in topics or "unit" in topics or task in _RUN_EVERYTHING
    return not task if kind in ("guard", "other") else kind in topics


def _taken(run: Run, folder: str, files: list[str]) -> set[str]:
    """Of the files below `folder`, those that this run is pointed at."""
    below = run.folder.removeprefix(folder).strip("/") if run.folder.startswith(folder) else ""
    prefix = below and below + "/"
    inside = [path.removeprefix(prefix) for path in files if path.startswith(prefix)]
    paths = _paths_given(run, inside)
    return {prefix + path for path in (inside if paths is None else named(paths, inside))}


def _paths_given(run: Run, files: list[str]) -> list[str] | None:
    """The operands that pick files. None if it takes all, or if only running it would tell."""
    targets = [target for target in run.files[1:] if not re.search(r"\$[@*]|^--?$", target)]
    if run.tool in _TAKE_NO_FILES or any("$" in target for target in targets):
        return None
    paths = [target for target in targets if re.search(r"[/*]|\.\w+$", target) or named([target], files)]
    if not paths:
        return None
    return [path for path in paths if run.kind != "test" or "::" not in path]  # one test is not its file
