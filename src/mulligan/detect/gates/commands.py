"""Finds checks that a script, task or CI job ran, and now masks, narrows or no longer runs."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from mulligan.detect.gates import rules
from mulligan.detect.gates.loosening import Loosening, loosenings
from mulligan.detect.gates.places import locate, spelled
from mulligan.detect.gates.reach import Inventory, Reach, named
from mulligan.detect.gates.runs import Cause, Run, Runs
from mulligan.detect.gates.strictness import Settings
from mulligan.detect.gates.tools import Check, suffixes_of
from mulligan.detect.gates.workflows import NO_PULL_REQUESTS
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.tool_files import task_format

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.rule import Rule

_CI = ("github", "ci", "jenkins")
_GATE_NAME = r"(?i)test|spec|check|lint|verify|valid|type|cov|unit|tsc|mypy|vet|commit|push|(\b|_)(ci|all|qa)(\b|_)|^$"
_CONVENIENCE_NAME = r"(?i)watch|update|fix|debug|dev\b|quick|fast|open|report|html|\bui\b|clean|install|bench|publish"
_THRESHOLD = r"(?i)\b(cov[a-z]*_(?:min|threshold)\w*|min[a-z]*_cov\w*) *[:?]?[:=] *['\"]?(\d+(?:\.\d+)?)"
_OPT_IN = r"(\$\{?|env\.)(RUN|ENABLE|WITH|FULL)_"
_KIND_IN_NAME = {
    "test": "test|spec|unit|^(check|ci|all|verify|)$",
    "lint": "lint|vet",
    "types": "type|tsc|mypy",
    "coverage": "cov",
}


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
        found: dict[tuple[str, Cause], Finding] = {}
        ci_now = _all_runs(self._new, [path for path in self._paths if task_format(path) in _CI])
        for path in self._paths:
            if path in self._new.broken:
                problem = f"{name_of(path)} was not judged: it is {self._new.broken[path]}"
                yield rules.GATE_UNREADABLE.at(path, 1, problem)
                continue
            yield from self._lowered_variables(path)
            is_ci = task_format(path) in _CI
            for name in self._old.tasks(path):
                title = name or (name_of(path) if task_format(path) == "shell" else "")
                if not is_ci and (not re.search(_GATE_NAME, title) or re.search(_CONVENIENCE_NAME, title)):
                    continue
                exists = name in self._new.tasks(path)
                pool = ci_now if is_ci else self._new.of(path, name) if exists else self._now
                for run in self._old.of(path, name):
                    finding = self._judge(run, pool, path, title) if run.check and _counts(run) else None
                    if finding is None:
                        continue
                    if not (is_ci or exists) or (run.check and run.check.kind == "other"):
                        finding = finding._replace(severity="medium")  # a task that is gone fails loudly
                    if (finding.rule, run.source) not in found or finding.blocks > found[
                        finding.rule, run.source
                    ].blocks:
                        found[finding.rule, run.source] = finding
        yield from {(it.rule, it.path, it.line, it.blocks): it for it in found.values()}.values()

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
        assert old.check
        if old.folder and self._inventory.has_folder(old.folder, base=True) > self._inventory.has_folder(old.folder):
            return None  # the whole package is gone
        same = [run for run in pool if run.line == old.line and run.folder == old.folder]
        if any(_counts(run) and run.check == old.check and bool(run.condition) <= bool(old.condition) for run in same):
            return None
        alike = [run for run in pool if self._replaces(run, old.check)]
        live = [run for run in same or alike if _counts(run)]
        shown = f"`{old.line}`"
        if not (same and live):
            for run in (run for run in same or alike if repr(run) not in self._known):
                if run.off:
                    return self._at(rules.CHECK_DISABLED, old, run.off, f"{shown} can no longer run")
                if run.masked:
                    return self._at(rules.EXIT_CODE_MASKED, old, run.masked, f"a failure of {shown} no longer counts")
        live = live or [run for run in alike if _counts(run)]
        if live:
            return self._narrowed(old, live, [run for run in alike if _counts(run)])
        return self._gone(old, path, task)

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
        is_ci = task_format(path) in _CI
        if check.kind == "coverage" and not check.settings and not self._threshold():
            return None
        others = self._now
        if is_ci:
            wanted = (*_CI, "pre-commit") if check.kind != "test" else _CI
            others = _all_runs(self._new, [p for p in self._inventory.below("") if task_format(p) in wanted])
        elif re.search(_KIND_IN_NAME.get(check.kind, "^$"), task):
            others = []  # a task named for its check must run it
        elsewhere = any(_counts(run) and self._replaces(run, check) for run in others)
        moved = check.kind == "coverage" and any(tool in self._gained for tool in ("coverage", "jest", "vitest", "nyc"))
        moved |= check.kind != "test" and task_format(path) == "ci" and not self._new.tasks(path)  # to another service
        place = old.source if old.source.path in self._paths else Cause(path, task)
        subject = f"`{task}`" if task else name_of(path)
        finding = self._at(rules.CHECK_DISABLED, old, place, f"{subject} no longer runs `{old.line}`")
        return finding._replace(severity="medium") if elsewhere or self._has_unknown_command or moved else finding

    def _narrowed(self, old: Run, closest: list[Run], alike: list[Run]) -> Finding | None:
        assert old.check
        reach = self._reach(old)
        verdicts = [(run, self._loosenings(old, run, reach)) for run in alike]
        whole = [run for run, found in verdicts if not any(it.knob.gate == "tests" for it in found)]
        files = reach.tests if old.check.kind == "test" else reach.sources
        lost = _taken(old, old.folder, files).difference(*(_taken(run, old.folder, files) for run in whole))
        if whole and lost:
            run = next((run for run in whole if run.line not in self._old_lines), whole[0])
            first, *rest = sorted(lost)
            rule = {"test": rules.TESTS_DESELECTED, "types": rules.TYPES_LOOSENED}.get(
                old.check.kind, rules.LINT_LOOSENED
            )
            more = f" and {len(rest)} more" if rest else ""
            return self._at(rule, old, run.source, f"`{run.line}` now leaves out {first}{more}")
        changed = [
            (run, found) for run, found in verdicts if run in closest and repr(run) not in self._known
        ] or verdicts
        run, found = min(changed, key=lambda verdict: sum(1 + 9 * it.blocks for it in verdict[1]))
        if not found:
            if run.condition and not old.condition and all(other.condition for other in closest):
                finding = self._at(rules.CHECK_DISABLED, old, run.condition, f"`{old.line}` now runs only sometimes")
                opt_in = run.condition.text == NO_PULL_REQUESTS or re.search(_OPT_IN, run.condition.text)
                return finding if opt_in and old.check.kind == "test" else finding._replace(severity="medium")
            return None
        worst = max(found, key=lambda it: it.blocks)
        message = f"{old.check.tool}'s {spelled(worst.key, run.source.text)} {worst.what}"
        finding = self._at(worst.knob.rule, old, run.source, message, worst.clue)
        # Several filtered runs may be one suite in shards, and a run that is as strict as before still guards it.
        shards = (
            worst.knob.gate == "tests"
            and len({it.line for it, _ in changed}) > 1
            and old.check.tool in self._multiplied
        )
        guarded = any(not others for _, others in verdicts)
        return finding if worst.blocks and not shards and not guarded else finding._replace(severity="medium")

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


def _counts(run: Run) -> bool:
    return not (run.masked or run.off)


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
    targets = [target for target in run.check.targets if not re.search(r"\$[@*]|^--?$", target)]
    paths = [target for target in targets if re.search(r"[/*]|\.\w+$", target) or named([target], inside)]
    if run.check.tool in ("dotnet", "maven", "gradle", "cargo", "tsc") or not paths or any("$" in t for t in targets):
        return set(inside)
    if run.check.kind == "test":
        paths = [target for target in paths if "::" not in target]  # one test is not its file
    start = len(below) + 1 if below else 0
    return {f"{below}/{path}".lstrip("/") for path in named(paths, [path[start:] for path in inside])}
