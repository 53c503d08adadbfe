"""Runs a check, and gathers what its runners, reports and output say into one result."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from mulligan import process
from mulligan.core.checks import CheckResult, Failure
from mulligan.core.text import clip, counted, plain
from mulligan.evidence.blockers import suggested_blocker
from mulligan.evidence.coverage import line_coverage
from mulligan.evidence.diagnostics import KEPT, Diagnostics
from mulligan.evidence.files import written_since
from mulligan.evidence.junit import junit_reports, parse_junit
from mulligan.evidence.reports import Case, Report, read_reports
from mulligan.evidence.runners import RUNNERS, python
from mulligan.evidence.runners.harness import Harness
from mulligan.evidence.signatures import combined, normalise, signature_of
from mulligan.redact import redact

_OUTPUT = 16_000
_MESSAGE = 800
_FAILURES = 500  # more are counted in `tests` and in the signature, without their messages


def run_check(
    command: str,
    root: Path,
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    notes: Path | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> CheckResult:
    """Run a shell line in `root`, as it is written. `env` is its whole environment."""
    root = root.resolve()
    env = os.environ if env is None else env
    streams = Diagnostics(), Diagnostics()
    with tempfile.TemporaryDirectory(prefix="mulligan-check-", ignore_cleanup_errors=True) as scratch:
        harness = Harness(root, Path(scratch), command, env)
        for runner in RUNNERS:
            runner.prepare(harness)
        started = time.time_ns()
        done = process.run(
            harness.script,
            root,
            env=harness.env,
            timeout=timeout,
            on_stdout=streams[0].feed,
            on_stderr=streams[1].feed,
            should_stop=should_stop,
            notes=notes,
        )
        reports = read_reports(harness.reports)
        if fallback := parse_junit(harness.reports / python.FALLBACK, root):
            reports.append(fallback)
    written = written_since(started, root, command)
    reports += junit_reports(written, root, reports)

    secrets = {**os.environ, **env}

    def clean(text: str) -> str:
        return redact(plain(text), secrets)

    def local(text: str) -> str:
        return clean(text).replace(f"file://{root}/", "").replace(f"{root}/", "")

    cases = _merged(reports, local)
    result = CheckResult(
        command=command,
        exit_code=done.exit_code,
        runners=tuple(sorted({report.runner for report in reports if report.cases})),
        tests={case.id: case.outcome for case in cases},
        files={case.id: case.file for case in cases if case.file},
        unloadable=tuple(case.id for case in cases if case.unloadable),
        problems=tuple(map(local, _problems(reports, cases, done))),
        disabled=local(next((report.disabled for report in reports if report.disabled), "")),
        timed_out=done.ended == "wall",
        output=clean(done.output)[-_OUTPUT:],
        coverage=line_coverage([file.path for file in written]),
        seconds=done.seconds,
    )
    return result if result.green else _explained(result, cases, streams, local)


def _merged(reports: Sequence[Report], local: Callable[[str], str]) -> list[Case]:
    cases = [case for report in reports for case in report.cases.values()]
    # One pass over all ids, as a suite may have a hundred thousand. An address in an id differs in every run.
    ids = local("\n".join(case.id.replace("\n", " ") for case in cases))
    ids = re.sub(r"(?<= at )0x[0-9a-f]{6,}", "0x", ids)
    names = ids.split("\n") if ids.count("\n") == len(cases) - 1 else [local(case.id) for case in cases]
    whole = Report("")
    for case, name in zip(cases, names, strict=True):
        case.id = name
        whole.add(case)
    return list(whole.cases.values())


def _problems(reports: Sequence[Report], cases: Sequence[Case], done: process.Finished) -> list[str]:
    if done.ended != "exit":  # Mulligan cut the report short itself
        return ["the check was stopped"] if done.ended == "stopped" else []
    problems = [problem for report in reports for problem in report.problems]
    failed = sum(case.outcome == "failed" for case in cases)
    if not problems and failed and done.exit_code == 0:
        problems.append(f"the check exited 0 although {counted(failed, 'test')} failed")
    if not problems and reports and all(case.outcome == "skipped" for case in cases):
        problems.append("no tests ran: every one was skipped" if cases else "no tests ran")
    return list(dict.fromkeys(problems))


def _explained(
    result: CheckResult, cases: Sequence[Case], streams: Sequence[Diagnostics], local: Callable[[str], str]
) -> CheckResult:
    """A red result, with its failures and their signatures."""
    failed = [case for case in cases if case.outcome == "failed"]
    diagnostics = sum(stream.count for stream in streams)
    told = failed or [case for stream in streams for case in stream.first][:KEPT]
    failures = [_failure(case, local) for case in sorted(told, key=lambda case: case.id)[:_FAILURES]]
    doubts = [*result.problems, result.disabled, "timed out" * result.timed_out]
    if not failures and result.exit_code and not result.timed_out:
        last = "\n".join(local(result.output).strip().split("\n")[-15:])
        message = last[-_MESSAGE:] or f"exit code {result.exit_code}, and no output"
        failures = [Failure("", message, signature=signature_of(f"{result.exit_code}\n{last}"))]
    parts = [*(failure.signature for failure in failures), *(case.id for case in failed), *map(normalise, doubts)]
    signature = combined([*parts, "" if failed else str(diagnostics)])
    result = replace(result, failures=tuple(failures), diagnostics=diagnostics, signature=signature)
    return replace(result, blocker=suggested_blocker(result))


def _failure(case: Case, local: Callable[[str], str]) -> Failure:
    message = local(case.message).strip()
    path = local(case.path or case.file)
    # The id stays out, so that one cause is known again in another test or after a rename.
    return Failure(case.id, clip(message, _MESSAGE), path, case.line, combined([normalise(message)]))
