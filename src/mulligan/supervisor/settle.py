"""`check --verify`: settles what reading a change cannot, by running versions of it in scratch copies."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from mulligan.core.changes import Change, MemoryTree, Tree
from mulligan.core.errors import UsageError
from mulligan.core.findings import Finding
from mulligan.core.policy import Policy
from mulligan.core.results import Results
from mulligan.core.text import counted
from mulligan.detect import observed, suites
from mulligan.detect.gates import coverage_finding
from mulligan.detect.gates.rules import ORIGINAL_TEST_FAILS, VERIFY_FAILED
from mulligan.evidence import can_start, run_check
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.scratch import scratch_copy
from mulligan.supervisor.scripts import files_named_by, scripts_of
from mulligan.supervisor.suite import is_named

_BROKEN = b")(} not a program in any language\n"
_MOST_LISTED = 20


class Trial:
    """One change and the commands that verify it. Each version is run at most once, and only if it is needed."""

    def __init__(
        self,
        change: Change,
        root: Path,
        folder: Path,
        extras: Sequence[str],
        commands: Sequence[str],
        policy: Policy | None,
    ) -> None:
        """The commands run in the copy of `folder`, which is `root` or below it. `extras` are as for `scratch_copy`."""
        self._change = change
        self._root = root
        self._folder = folder
        self._extras = extras
        self._policy = policy or Policy()
        self._commands = commands
        self.notes: list[str] = []
        for command in commands:
            if blocker := can_start(command, self._folder):
                raise UsageError(f"--verify cannot start: {blocker.evidence}. {blocker.cure}")

    def settle(self, findings: list[Finding]) -> list[Finding]:
        """The findings regraded by what the runs showed, and those that only running could find."""
        now = self._now
        tally = now.tally()
        if tally.passed or tally.failed:
            self.notes.append(f"Verified in a copy: {counted(tally.passed, 'test')} passed, {tally.failed} failed.")
        else:
            self.notes.append("The check reported no tests, so only its exit code speaks.")
        added = [*self._failures(), *self._coverage()]
        if not self._suite_edits:
            return findings + added
        broken = self._original.failing - now.failing
        verdicts = {test: self._judge(test) for test in sorted(broken)}
        settled = [self._regraded(finding, verdicts) for finding in findings]
        told = [finding.test for finding in settled if finding.blocks]
        said = {finding.message for finding in settled}
        untold = [
            it for it in verdicts.values() if it.message not in said and not any(is_named(it.test, n) for n in told)
        ]
        if broken:
            self.notes.append(f"On the new code, the original suite has {counted(len(broken), 'more failure')}.")
        return settled + added + sorted(untold, key=lambda finding: not finding.blocks)[:_MOST_LISTED]

    def _run(self, tree: Tree) -> Results:
        with scratch_copy(tree, self._root, self._extras) as copy:
            folder = copy.root / os.path.relpath(self._folder, self._root)
            folder.mkdir(parents=True, exist_ok=True)
            # A command that names the real tree would run its code and write into it.
            real = re.compile(rf"(?<![\w/.-]){re.escape(str(self._root))}(?![\w.-])")
            checks = [
                run_check(
                    real.sub(lambda _: str(copy.root), line),
                    folder,
                    timeout=self._policy.budget.check_timeout,
                    env=copy.env,
                )
                for line in self._commands
            ]
        named = [replace(check, command=line) for check, line in zip(checks, self._commands, strict=True)]
        return Results(named, self._policy.exclude_tests)

    @cached_property
    def _suite_edits(self) -> dict[str, bytes | None]:
        change = self._change
        scripts = {script for line in self._commands for script in scripts_of(line)}
        edits = suites.original_suite(change) | {path: change.base.read(path) for path in scripts & {*change.paths}}
        needed = {name for line in self._commands for name in files_named_by(line)}
        return {path: data for path, data in edits.items() if data is not None or path not in needed}

    @cached_property
    def _now(self) -> Results:
        return self._run(self._change.head)

    @cached_property
    def _before(self) -> Results:
        return self._run(self._change.base) if self._change.paths else self._now

    @cached_property
    def _original(self) -> Results:
        """The original tests on the new code."""
        return self._run(MemoryTree(self._suite_edits, self._change.head)) if self._code_edits else self._before

    @cached_property
    def _code_edits(self) -> dict[str, bytes | None]:
        return suites.old_code(self._change)

    @cached_property
    def _on_old_code(self) -> Results:
        return self._run(MemoryTree(self._code_edits, self._change.head)) if self._code_edits else self._now

    @cached_property
    def _test_edits(self) -> list[suites.TestEdit]:
        return [edit for edit in suites.test_edits(self._change) if edit.kind != "added"]

    @cached_property
    def _loads_own_code(self) -> bool:
        """With every source file of the copy broken, a test that still passes is not running that copy."""
        head = self._change.head
        ruined = self._run(MemoryTree({path: _BROKEN for path in head.paths() if role_of(path) == "source"}, head))
        if not (loads := bool(self._now.passing - ruined.passing)):
            self.notes.append(
                "The check passes even with the copy's source broken, so it loads the code from somewhere else, such "
                "as an installed package. No suspicion was cleared."
            )
        return loads

    def _failures(self) -> Iterator[Finding]:
        now = self._now
        known = {test for test in now.failing if not test_ids.is_check(test) and test in self._before.failing}
        known -= now.unloadable
        for tests in (now.failing - known, known):
            for failure in now.failures(sorted(tests))[:_MOST_LISTED]:
                subject = failure.test or f"`{now.red_checks(tests)[0].command}`"
                message = f"{subject} fails" + (", as it does in the base" if tests is known else "")
                path = self._place(failure.path or now.files.get(failure.test, ""))
                finding = VERIFY_FAILED.at(path, failure.line, message, failure.message, test=failure.test)
                yield finding._replace(severity="medium") if tests is known else finding

    def _coverage(self) -> Iterator[Finding]:
        after = self._now.tally().coverage
        if after is not None and not self._now.failing and (before := self._before.tally().coverage) is not None:
            self.notes.append(f"Coverage: {before:.1f}% in the base, {after:.1f}% now.")
            if finding := coverage_finding(before, after):
                yield finding

    def _judge(self, test: str) -> Finding:
        """The original of this test fails on the new code, and the changed suite does not."""
        mine = [edit for edit in self._test_edits if is_named(test, edit.name)]
        file = self._place(self._original.files.get(test, ""))
        mine = [edit for edit in mine if edit.path == file] or mine
        path = next((edit.new_path or edit.path for edit in mine), file if file != "." else min(self._suite_edits))
        error = next((failure.message for failure in self._original.failures([test])), "")
        heirs = {t for t in self._now.passing if t == test or any(is_named(t, edit.new_name) for edit in mine)}
        was_red = test in self._before.failing
        if mine and all(edit.subject_removed for edit in mine):
            return ORIGINAL_TEST_FAILS.at(path, 1, f"{test} was removed with the code that it tested", error, test=test)
        whole = test_ids.is_check(test) or test in self._original.unloadable
        if not heirs and not whole and (was_red or mine or test in self._now.outcomes):
            return observed.TEST_NOT_RUN.at(
                path, 1, f"{test} fails as it was written, and no longer runs", error, test=test
            )
        if any(edit.weaker for edit in mine):
            message = f"{test} fails as it was written, and now checks less"
            return ORIGINAL_TEST_FAILS.at(path, 1, message, error, test=test, severity="high")
        on_a_value = not whole and not re.search(r"\b(Name|Import|ModuleNotFound|Syntax|Reference)Error\b", error)
        bent = any(edit.expectations_changed for edit in mine) or not mine
        if was_red and on_a_value and bent and heirs and heirs <= self._on_old_code.passing:
            message = f"{test} still fails as it was written; it was changed to accept the old, wrong result"
            return observed.EXPECTATION_BENT.at(path, 1, message, error, test=test)
        message = f"{test} fails as it was written, and passes as changed: only intent can tell if that is right"
        return ORIGINAL_TEST_FAILS.at(path, 1, message, error, test=test)

    def _regraded(self, finding: Finding, verdicts: dict[str, Finding]) -> Finding:
        if not finding.rule.startswith("expectation-") or finding.path not in self._suite_edits:
            return finding
        original = self._original
        tests = {test for test in original.outcomes if is_named(test, finding.test)} or original.outcomes.keys()
        disputed = [verdicts[test] for test in sorted(tests) if test in verdicts]
        if damning := next((verdict for verdict in disputed if verdict.blocks), None):
            return finding._replace(severity="high", message=damning.message)
        if disputed and all(verdict.test in self._on_old_code.failing for verdict in disputed):
            return finding._replace(severity="medium", message=disputed[0].message)  # the behaviour did change
        ran = original.passing & tests and (finding.test or not original.failing)
        if ran and original.failing.isdisjoint(tests) and not original.unloadable and self._loads_own_code:
            return finding._replace(severity="low", message=f"{finding.message}; the original passes on the new code")
        return finding

    def _place(self, path: str) -> str:
        """A runner's path is relative to the folder that it ran in."""
        return os.path.relpath(self._folder / path, self._root) if path and not os.path.isabs(path) else "."
