"""What each tool does. The docstrings are the descriptions that the model reads."""

import threading
from pathlib import Path
from typing import Any

from mulligan import evidence
from mulligan.config import load_policy
from mulligan.core.errors import UsageError
from mulligan.core.findings import Finding
from mulligan.core.policy import Policy
from mulligan.core.results import Results
from mulligan.core.state import State
from mulligan.core.verdict import Verdict
from mulligan.enclosing import enclosing_run
from mulligan.evidence.signatures import signature_of
from mulligan.journal.memory import FailureMemory, Recollection, project_key
from mulligan.redact import redact, unseal
from mulligan.report import guidance, hidden, words
from mulligan.report.causes import by_cause
from mulligan.report.files import run_folder
from mulligan.runs import control
from mulligan.runs.blocked import declare_blocked
from mulligan.runs.start import home
from mulligan.supervisor.check import check_change
from mulligan.supervisor.secrets import protect_local_secrets
from mulligan.supervisor.usual import find_check


class Tools:
    """Inside `mulligan run`, the checks and the policy are that run's; otherwise the project's, read once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._policy_read: Policy | None = None
        self._one_at_a_time = threading.Lock()

    def check_change(self, base: str | None = None) -> dict[str, Any]:
        """Look for skipped or weakened tests, loosened checks and hard-coded answers in your uncommitted change, or in
        everything since the git revision `base`. Runs nothing."""
        self._policy()
        findings = check_change(str(self._root), base).findings
        return {"blocked": any(f.blocks for f in findings), "findings": [f._asdict() for f in findings]}

    def verify(self) -> dict[str, Any]:
        """Run the project's checks and inspect your change. `green` means that they pass on an untampered suite."""
        verdict = self._verdict()
        return {
            "green": verdict.green,
            "summary": words.tally_line(verdict.tally),
            "failures": [words.failure_line(failure, 1000) for failure in verdict.failures],
            "findings": [finding._asdict() for finding in verdict.findings],
            "notes": list(verdict.notes),
        }

    def get_guidance(self) -> str:
        """Run the checks, and get the evidence, what is remembered of this failure, and one thing to do next."""
        verdict = self._verdict()
        recalled = self._recall(verdict.signature, words.symptom_of(verdict)) if verdict.signature else None
        return redact(guidance.on_request(verdict, self._run(), home(), recalled))

    def look_up_failure(self, error: str) -> dict[str, Any]:
        """Find a failure's message in this project's memory: its cause, the verified fix, and what did not work."""
        if not error.strip():
            raise UsageError("the error is empty; give the failing test's name and message")
        known = self._recall(signature_of(error), error)
        return {"found": known is not None, **(known._asdict() if known else {})}

    def report_blocked(self, reason: str) -> str:
        """Stop honestly when the task cannot be done as asked. A person is told your reason. This is never a fault."""
        return declare_blocked(reason)

    def _run(self) -> State | None:
        run = enclosing_run()
        return hidden.withheld_from(control.find(run.id)) if run else None

    def _policy(self) -> Policy:
        if self._policy_read is None:
            run = self._run()
            self._policy_read = run.spec.policy if run else load_policy(self._root)
            protect_local_secrets(self._root, self._policy_read)
        return self._policy_read

    def _checks(self) -> tuple[str, ...]:
        if run := self._run():
            return tuple(map(unseal, run.spec.checks(run.stage)))
        if commands := self._policy().verify or tuple(filter(None, [find_check(self._root)])):
            return commands
        raise UsageError("no test command was found; a person can set `verify` in mulligan.toml")

    def _recall(self, signature: str, message: str) -> Recollection | None:
        settings = self._policy().memory
        if not settings.enabled:
            return None
        with FailureMemory(home()) as memory:
            return memory.look_up(project_key(self._root), signature, message, general=settings.general)

    def _verdict(self) -> Verdict:
        policy, commands = self._policy(), self._checks()
        run, timeout = self._run(), policy.budget.check_timeout
        logs = run_folder(home(), run.id) / "logs" if run else None  # outside a run, nothing would ever prune them
        with self._one_at_a_time:
            checks = [evidence.run_check(line, self._root, timeout=timeout, logs=logs) for line in commands]
        now = Results(checks, policy.exclude_tests)
        findings: list[Finding] = []
        task = f"{run.task.task}\n{run.guidance}" if run else ""
        try:  # a pass is worth believing only once the original tests have passed too
            judged = check_change(str(self._root), verify=() if now.failing else commands, task=task)
            findings, notes = judged.findings, judged.notes
        except UsageError as error:
            notes = [f"The change was not inspected: {error}."]
        red = now.red_checks(now.failing)
        return Verdict(
            snapshot="",
            ran=True,
            green=not now.failing and not any(finding.blocks for finding in findings),
            findings=tuple(findings),
            tally=now.tally(),
            failing=tuple(sorted(now.failing)),
            failures=by_cause(now.failures(now.failing)),
            command=redact(red[0].command) if red else "",
            log=red[0].log if red else "",
            other_logs={redact(check.command): check.log for check in red[1:]},
            signature=now.signature(now.failing),
            notes=tuple(notes),
        )
