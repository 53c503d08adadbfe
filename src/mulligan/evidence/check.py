"""Runs a check, and gathers what its runners, reports and output say into one result."""

import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from mulligan import process
from mulligan.core.checks import CheckResult, Failure, Selection
from mulligan.core.text import clip, counted, plain
from mulligan.evidence.blockers import suggested_blocker
from mulligan.evidence.coverage import line_coverage
from mulligan.evidence.diagnostics import KEPT, Diagnostics
from mulligan.evidence.files import Written, written_since
from mulligan.evidence.junit import junit_reports, parse_junit
from mulligan.evidence.log import Log
from mulligan.evidence.reports import Case, Listener, Report, read_reports
from mulligan.evidence.runners import RUNNERS, python
from mulligan.evidence.runners.harness import Harness
from mulligan.evidence.signatures import combined, normalise, signature_of
from mulligan.evidence.stable_ids import Steadier, as_runners_know_it
from mulligan.evidence.tap import TapReader
from mulligan.evidence.tap_results import tap_report
from mulligan.redact import redact

_OUTPUT = 16_000
_MESSAGE = 800
_LAST_LINES = 15  # of the output, where nothing else explains a failure
_FAILURES = 500  # more are counted in `tests` and in the signature, without their messages

# Says whether to end a run, given the tests that have ended so far and those among them that failed.
Enough = Callable[[set[str], set[str]], bool]


class _Output:
    """Hands each line that a check prints to those that read it."""

    def __init__(self, *, keeps_log: bool) -> None:
        self.streams = Diagnostics(), Diagnostics()
        self.tap = TapReader()
        self.log = Log()
        self._keeps_log = keeps_log

    def read_stdout(self, line: str) -> None:
        self.streams[0].feed(line)
        self.tap.feed(line)
        if self._keeps_log:
            self.log.feed(line)

    def read_stderr(self, line: str) -> None:
        self.streams[1].feed(line)
        self.tap.feed_error(line)
        if self._keeps_log:
            self.log.feed(line)


def run_check(
    command: str,
    root: Path,
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    notes: Path | None = None,
    should_stop: Callable[[], bool] | None = None,
    only: Selection | None = None,
    logs: Path | None = None,
    enough: Enough | None = None,
) -> CheckResult:
    """Run a shell line in `root`, as it is written. `env` is its whole environment; `logs` is for a red check's log.

    If `enough` is given, a run that is ended for any reason has a partial result.
    """
    root = root.resolve()
    env = os.environ if env is None else env
    output = _Output(keeps_log=logs is not None)
    with tempfile.TemporaryDirectory(prefix="mulligan-check-", ignore_cleanup_errors=True) as scratch:
        harness = Harness(root, Path(scratch), command, env, as_runners_know_it(only))
        for runner in RUNNERS:
            runner.prepare(harness)
        listener = Listener(harness.reports)

        def has_heard_enough() -> bool:
            listener.listen()
            return bool(enough and enough(listener.ended, listener.failed)) or bool(should_stop and should_stop())

        started = time.time_ns()
        done = process.run(
            harness.script,
            root,
            env=harness.env,
            timeout=timeout,
            on_stdout=output.read_stdout,
            on_stderr=output.read_stderr,
            should_stop=has_heard_enough if enough else should_stop,
            notes=notes,
        )
        is_partial = enough is not None and done.ended != "exit"
        started_runners = listener.reports if is_partial else read_reports(harness.reports)
        reports = [report for report in started_runners if report.attached]
        if fallback := parse_junit(harness.reports / python.FALLBACK, root):
            reports.append(fallback)
        opened = python.opened(harness)
    written = written_since(started, root, command)
    if not is_partial:
        reports += _unheard(reports, written, root, output.tap)

    secrets = {**os.environ, **env}

    def clean(text: str) -> str:
        return redact(plain(text), secrets)

    def local(text: str) -> str:
        """Clean, and with paths as the project names them."""
        return clean(text).replace(f"file://{root}/", "").replace(f"{root}/", "")

    cases = _merged(reports, local, Steadier(root, env))
    result = CheckResult(
        command=command,
        exit_code=int(bool(listener.failed)) if is_partial else done.exit_code,
        runners=_names(report for report in reports if report.cases),
        tests={case.id: case.outcome for case in cases},
        files={case.id: case.file for case in cases if case.file},
        opened=opened,
        unloadable=tuple(case.id for case in cases if case.unloadable),
        problems=() if is_partial else tuple(map(local, _problems(reports, cases, done, owes_tests=only is None))),
        disabled=local(next((report.disabled for report in started_runners if report.disabled), "")),
        unattached=_names(report for report in started_runners if not report.attached),
        timed_out=done.ended == "wall" and not is_partial,
        partial=is_partial,
        selected=only is not None and bool(started_runners),
        output=clean(done.output)[-_OUTPUT:],
        coverage=line_coverage([file.path for file in written]),
        seconds=done.seconds,
    )
    if result.green or (is_partial and not listener.failed):
        return result
    return replace(_explained(result, cases, output.streams, local), log=output.log.save(logs, clean) if logs else "")


def _unheard(heard: Sequence[Report], written: Sequence[Written], root: Path, tap: TapReader) -> list[Report]:
    """What runners with no adapter reported: in JUnit XML, or failing all else as TAP."""
    in_files = junit_reports(written, root, heard)
    printed = None if heard or in_files else tap_report(tap, root)
    return [printed] if printed else in_files


def _names(reports: Iterable[Report]) -> tuple[str, ...]:
    return tuple(sorted({report.runner for report in reports}))


def _merged(reports: Sequence[Report], local: Callable[[str], str], steadier: Steadier) -> list[Case]:
    """One case for each test, under an id that is the same in every run."""
    whole = Report("")
    for report in reports:
        cases = list(report.cases.values())
        for case, stable_id in zip(cases, _stable_ids(cases, local, steadier), strict=True):
            case.id = stable_id
            whole.add(case)
    return list(whole.cases.values())


def _stable_ids(cases: Sequence[Case], local: Callable[[str], str], steadier: Steadier) -> list[str]:
    """Tests that differed only in what was taken out are numbered, like any two of one name."""
    ids = _local_ids([case.id for case in cases], local)
    steadied = [steadier.steady(test, case.file) for test, case in zip(ids, cases, strict=True)]
    taken = {new for old, new in zip(ids, steadied, strict=True) if old == new}
    seen: Counter[str] = Counter()

    def numbered(test: str) -> str:
        free = test
        while free in taken:
            seen[test] += 1
            free = f"{test} #{seen[test] + 1}"
        taken.add(free)
        return free

    return [new if old == new else numbered(new) for old, new in zip(ids, steadied, strict=True)]


def _local_ids(ids: Sequence[str], local: Callable[[str], str]) -> list[str]:
    """In one pass over all of them, a line each, as a suite may have a hundred thousand."""
    lines = local("\n".join(test.replace("\n", " ") for test in ids)).split("\n")
    still_a_line_each = len(lines) == len(ids)  # redaction can join lines
    return lines if still_a_line_each else [local(test) for test in ids]


def _problems(
    reports: Sequence[Report], cases: Sequence[Case], done: process.Finished, *, owes_tests: bool
) -> list[str]:
    """Why the reports cannot be believed."""
    if done.ended != "exit":  # Mulligan cut them short itself
        return ["the check was stopped"] if done.ended == "stopped" else []
    if reported := [problem for report in reports for problem in report.problems]:
        return list(dict.fromkeys(reported))
    failed = sum(case.outcome == "failed" for case in cases)
    if failed and done.exit_code == 0:
        return [f"the check exited 0 although {counted(failed, 'test')} failed"]
    no_test_ran = all(case.outcome == "skipped" for case in cases)
    if owes_tests and reports and no_test_ran:  # a selection may leave none, and a linter has no runner
        return ["no tests ran: every one was skipped" if cases else "no tests ran"]
    return []


def _explained(
    result: CheckResult, cases: Sequence[Case], streams: Sequence[Diagnostics], local: Callable[[str], str]
) -> CheckResult:
    """A red result with its failures: the tests that failed, or else its diagnostics, or else the end of its output."""
    failed_tests = [case for case in cases if case.outcome == "failed"]
    first_diagnostics = [case for stream in streams for case in stream.first][:KEPT]
    failures = [_failure(case, local) for case in _to_tell(failed_tests or first_diagnostics)]
    exited_with_an_error = result.exit_code != 0 and not result.timed_out
    if exited_with_an_error and not failures:
        failures = [_failure_from_output(result.exit_code, local(result.output))]
    result = replace(result, failures=tuple(failures), diagnostics=sum(stream.count for stream in streams))
    result = replace(result, signature=_signature(result, failed_tests))
    return replace(result, blocker=suggested_blocker(result))


def _to_tell(failed: Sequence[Case]) -> list[Case]:
    """By id. Of too many, the places take turns, so that one table of cases cannot hide another bug."""
    turns: Counter[tuple[str, int]] = Counter()
    ranked = []
    for case in sorted(failed, key=lambda case: case.id):
        turns[case.path, case.line] += 1
        ranked.append((turns[case.path, case.line], case))
    kept = sorted(ranked, key=lambda each: each[0])[:_FAILURES]
    return sorted((case for _, case in kept), key=lambda case: case.id)


def _signature(result: CheckResult, failed_tests: Sequence[Case]) -> str:
    """Of all that is wrong. The number of diagnostics is part of it only where no test failed."""
    doubts = [*result.problems, result.disabled, "timed out" if result.timed_out else ""]
    return combined(
        [
            *(failure.signature for failure in result.failures),
            *(case.id for case in failed_tests),
            *map(normalise, doubts),
            "" if failed_tests else str(result.diagnostics),
        ]
    )


def _failure_from_output(exit_code: int, output: str) -> Failure:
    last = "\n".join(output.strip().split("\n")[-_LAST_LINES:])
    message = last[-_MESSAGE:] or f"exit code {exit_code}, and no output"
    return Failure("", message, signature=signature_of(f"{exit_code}\n{last}"))


def _failure(case: Case, local: Callable[[str], str]) -> Failure:
    message = local(case.message).strip()
    path = local(case.path or case.file)
    # The id stays out, so that one cause is known again in another test or after a rename.
    return Failure(
        case.id,
        clip(message, _MESSAGE),
        path,
        case.line,
        combined([normalise(message)]),
        tuple(map(local, case.frames)),
    )
