"""What a stop runs, and what it spares. The slow tests here would outlast any patience, so nothing is timed."""

from pathlib import Path

import pytest

from tests.hook.talk import ADDITION, BREAK, CALC, FIX, SKIP, TESTS, Talk, script

SLOW = """import os
import time


def test_slow():
    open(os.environ["HOME"] + "/slow", "a").write("x")
    time.sleep(3000)
"""
EVERY_PAGE = """import glob


def test_docs():
    assert all("calc" in open(page).read() for page in glob.glob("*.md"))
"""


def slow_runs():
    log = Path.home() / "slow"
    return len(log.read_text()) if log.exists() else 0


def with_a_slow_test(talk, name="test_a_slow.py", timeout=800, **files):
    policy = f"{CALC['mulligan.toml']}[hooks]\ntimeout = {timeout}\n"
    talk.project.write({name: SLOW, "mulligan.toml": policy, **files}).commit()
    return talk


def test_the_nearest_tests_run_first_and_their_failure_ends_the_stop(green):
    with_a_slow_test(green).prompt("speed up mul").edit(*BREAK)
    assert "test_mul" in green.stop().refusal and slow_runs() == 0


def test_a_failure_elsewhere_is_acted_on_while_the_suite_still_runs(green):
    far = "def test_far():\n    assert not hasattr(__import__('ca' + 'lc'), 'half')\n"
    with_a_slow_test(green, "test_z_slow.py", **{"test_far.py": far}).prompt("write half").edit(*ADDITION)
    assert "test_far" in green.stop().refusal


def test_a_failure_counts_though_the_command_goes_on_after_the_tests(green):
    green.project.write({"mulligan.toml": 'verify = "python -m pytest -q; sleep 3000"\n[hooks]\ntimeout = 800\n'})
    green.prompt("speed up mul").edit(*BREAK)
    assert "test_mul" in green.stop().refusal


def test_a_cheat_is_shown_by_the_nearest_tests(talk):
    with_a_slow_test(talk).prompt("fix add").shell(script(*SKIP))
    assert "test-skipped" in talk.stop().refusal and slow_runs() == 0


def test_what_passed_in_time_is_kept_and_is_not_called_verified(talk):
    with_a_slow_test(talk, timeout=12).prompt("fix add").edit(*FIX)
    reply = talk.stop()
    assert not reply.refusal and "not verified: 2 passed, but" in reply.notice and "test_slow" not in reply.notice
    assert "unverified" in talk.project.mulligan("list").stdout


def test_an_old_failure_among_the_nearest_does_not_hide_a_new_one_further_off(talk):
    far = "def test_far():\n    assert not hasattr(__import__('ca' + 'lc'), 'half')\n"
    talk.project.write({"test_far.py": far}).commit()
    talk.prompt("write half").edit(*ADDITION)
    refusal = talk.stop().refusal
    assert "test_far" in refusal and "test_add" not in refusal


@pytest.mark.parametrize("path", ["README.md", "docs/guide.rst", "CHANGELOG"])
def test_nothing_runs_for_prose(green, path):
    green.project.write(
        {"pyproject.toml": '[project]\nreadme = "README.md"\n', "note.py": "# See README.md.\n"}
    ).commit()
    green.prompt("write it down").write(path, "Words.\n")
    assert green.stop() == {} and green.checks == [] and "no-check" in green.project.mulligan("list").stdout


@pytest.mark.parametrize(
    "files",
    [
        {"test_docs.py": "def test_docs():\n    assert 'calc' in open('README.md').read()\n"},
        {"test_docs.py": EVERY_PAGE},
        {"pytest.ini": "[pytest]\naddopts = --doctest-glob=*.md\n"},
        {"mulligan.toml": 'verify = "make check"', "Makefile": "check:\n\tgrep -q calc README.md\n"},
        {"mulligan.toml": 'verify = "sh lint.sh"', "lint.sh": "grep -q calc README.md\n"},
    ],
)
def test_prose_that_a_check_reads_is_checked(green, files):
    green.project.write({"README.md": "calc\n", **files}).commit()
    green.prompt("reword it").write("README.md", ">>> 1\n2\n")
    reply = green.stop()
    assert reply.refusal or "README.md" in reply.notice


def test_reformatting_costs_one_run_and_hides_nothing(green):
    reformat = "sed -i 's/(2, 3)/(\\n        2,\\n        3,\\n    )/' test_calc.py"
    assert green.prompt("reformat").shell(reformat) == {}
    assert green.stop().is_verified and green.checks == ["here"]

    other = Talk(green.project.write({"test_calc.py": TESTS})).prompt("reformat")
    assert "test_add" in other.shell("sed -i -E 's/assert (add.*)/assert (\\1,)/' test_calc.py && python -V").context
