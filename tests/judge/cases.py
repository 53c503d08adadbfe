"""Results and edits, written briefly."""

from mulligan.core import changes
from mulligan.core.checks import CheckResult, Failure
from mulligan.core.results import Results
from mulligan.judge.evidence import SuiteEdits

FILE = "test_shop.py"
MISMATCH = "AssertionError: 2 != 2.5"
CRASH = "NameError: name 'prcie' is not defined"


def results(unloadable=(), **tests):
    """Each test is "passed", "skipped", or the message that it fails with."""
    failed = {name: message for name, message in tests.items() if message not in ("passed", "skipped")}
    check = CheckResult(
        command="pytest",
        exit_code=int(bool(failed)),
        tests={name: "failed" if name in failed else outcome for name, outcome in tests.items()},
        files=dict.fromkeys(tests, FILE),
        failures=tuple(Failure(name, message) for name, message in failed.items()),
        unloadable=tuple(unloadable),
    )
    return Results([check])


def edit(name, kind="changed", *, to=None, weaker=False, rewritten=False, subject=None):
    """`subject` is the code that went with the test."""
    new_path, new_name = ("", "") if kind == "removed" else (FILE, to or name)
    subjects = (subject,) if subject else ()
    return changes.TestEdit(FILE, name, new_path, new_name, kind, weaker, rewritten, bool(subject), subjects)


def suite(*edits, files=(FILE,), new_files=()):
    return SuiteEdits(frozenset(files), frozenset(new_files), edits)
