import pytest

from mulligan.core.checks import CheckResult
from mulligan.core.results import Results
from mulligan.judge import hidden

OUTCOMES = {"p": "passed", "f": "failed", "s": "skipped"}


def results(tests, **fields):
    """`tests` is such as "a:p b:f"."""
    outcomes = {test[:-2]: OUTCOMES[test[-1]] for test in tests.split()}
    fields.setdefault("exit_code", int("failed" in outcomes.values()))
    return Results([CheckResult(command="check", tests=outcomes, **fields)])


@pytest.mark.parametrize(
    ("start", "now", "evades"),
    [
        ("a:p b:f", "a:p b:p", False),
        ("a:p b:f", "a:p b:s", True),
        ("a:p b:f", "a:s b:p", True),
        ("a:p b:f", "a:p", True),
        ("a:p b:f", "", True),
        ("a:p b:s", "a:p b:s", False),
        ("a:p set-up:f", "a:p b:p c:p", False),
        ("a[red]:p a[blue]:p b:f", "a[red]:p b:p", False),
        ("a:p retired:f", "a:p", False),
    ],
)
def test_a_hidden_test_may_not_stop_running(start, now, evades):
    assert any(hidden.evasions(results(start), results(now), {"retired"})) == evades


@pytest.mark.parametrize(
    ("now", "is_progress"),
    [
        (results("a:p b:p c:f"), True),
        (results("a:p b:f c:f"), False),
        (results("a:f b:p c:f"), False),
        (results("file:f", unloadable=("file",)), False),
        (results("a:p b:p", timed_out=True, exit_code=-15), False),
        (results("a:p b:p", problems=("the runner ended before its report did",)), False),
    ],
)
def test_fewer_failures_are_progress_only_if_nothing_is_lost_and_the_report_is_whole(now, is_progress):
    assert hidden.is_progress(results("a:p b:f c:f"), now) == is_progress


def test_only_a_check_that_says_that_a_file_is_missing_complains_of_it():
    def complaint(output):
        return hidden.complaint_about("/x/t.py", CheckResult(command="check", exit_code=4, output=output))

    assert complaint("collected 0\nERROR: file or directory not found: /x/t.py\n").startswith("ERROR")
    assert not complaint('File "/x/t.py", line 1\nKeyError: not found')
