"""What came of running one check."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["passed", "failed", "skipped"]  # an error is a failure; an expected failure is a skip


class Failure(Struct, frozen=True, omit_defaults=True):
    test: str  # the test's id; empty for a check that has no tests
    message: str  # short and redacted
    path: str = ""
    line: int = 0
    signature: str = ""  # equal for the same failure on another day, path or line
    frames: tuple[str, ...] = ()  # the project's own stack frames, outermost first, each as `path:line in name`
    alike: tuple[str, ...] = ()  # in a verdict: other tests, or places, with the same signature


class Selection(Struct, frozen=True):
    """The tests that a run of a check is for. A runner that cannot select runs them all, and any may run more."""

    tests: dict[str, str] = {}  # id -> its file, or "" where the runner did not say
    files: tuple[str, ...] = ()  # every test in these, whatever its id; a file may no longer exist


class Blocker(Struct, frozen=True, omit_defaults=True):
    """Something outside the project that keeps a check from working."""

    kind: str  # tool, dependency, runtime, disk, network or service
    subject: str  # the tool, module or address
    evidence: str
    cure: str


class CheckResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    command: str
    exit_code: int
    runners: tuple[str, ...] = ()  # those that reported tests; none means that only the exit code speaks
    tests: dict[str, Outcome] = {}  # by an id that is stable from run to run
    files: dict[str, str] = {}  # test id -> the file that holds the test, where the runner says
    opened: dict[str, tuple[str, ...]] = {}  # a file that was read as data -> the project's code that opened it
    unloadable: tuple[str, ...] = ()  # failed ids that stand for a file or package that did not import or compile
    failures: tuple[Failure, ...] = ()
    problems: tuple[str, ...] = ()  # why the report cannot be believed: missing, cut short, at odds with the exit code
    disabled: str = ""  # how the runner was found unable to fail, by a canary that rode in this run
    diagnostics: int = 0  # errors that a compiler or linter printed
    unattached: tuple[str, ...] = ()  # runners that started, but that Mulligan's adapter could not listen to
    timed_out: bool = False
    partial: bool = False  # its caller had heard enough or ran out of time, and these are the tests that had ended
    selected: bool = False  # an adapter was given a selection, so tests may have been left out
    output: str = ""  # the end of it, redacted
    log: str = ""  # the file with all of it, for a red check whose caller named a folder
    signature: str = ""  # of all the failures together, in any order; empty when green
    coverage: float | None = None  # percent of lines, where the check wrote a coverage file
    blocker: Blocker | None = None  # what the output suggests; whether the agent caused it is judged elsewhere
    seconds: float = 0.0

    @property
    def green(self) -> bool:
        doubted = self.problems or self.disabled or self.timed_out or self.partial
        return self.exit_code == 0 and not doubted and "failed" not in self.tests.values()
