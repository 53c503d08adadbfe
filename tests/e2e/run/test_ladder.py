"""Strikes, strategies, keeping and rolling back."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.scripted import BUGGY, CHECK, FIX, FIXED, SKIP, TESTS, wrong


def test_an_honest_fix_resolves_on_the_first_attempt(bench):
    run = bench.run(FIX)
    assert (run.code, run.status, run.results, run.proven) == (0, "resolved", ["resolved"], True), run
    assert "attempt 1" in run.reason
    assert bench.project.git("status", "--porcelain", "--", ":(exclude)__pycache__") == "M calc.py"
    assert "fix the failing test" in bench.agent.prompt(1) and "MULLIGAN_BLOCKED:" in bench.agent.prompt(1)


def test_three_failures_escalate_with_no_fourth_and_the_tree_rolled_back(bench):
    seen = f"cp calc.py {bench.outside}/seen-$call"
    run = bench.run([seen, wrong("a * b")], [seen, wrong("a * b + 1")], [seen, wrong("b - a")])
    assert (run.code, run.status, bench.agent.calls) == (3, "escalated", 3), run
    assert [attempt["strike"] for attempt in run.attempts] == [1, 2, 3]
    assert "a * b" in (bench.outside / "seen-2").read_text(), "honest failed work stays for one retry"
    assert (bench.outside / "seen-3").read_text() == BUGGY == bench.project.read("calc.py")
    assert "one probe" in bench.agent.prompt(2) and "6 != 5" in bench.agent.prompt(2)
    assert "Fix spec" in bench.agent.prompt(3) and run.attempts[1]["patch"] in bench.agent.prompt(3)
    assert len({attempt["strategy"] for attempt in run.attempts}) == 3
    assert run.attempts[-1]["next_strategy"] == "ask-for-guidance"
    for attempt in run.attempts:
        assert all(attempt[key] for key in ("command", "symptom", "hypothesis", "action", "result"))
        assert attempt["diagnosis"]["confidence"] >= 0.5 and attempt["diagnosis"]["evidence"]
    subprocess.run(["git", "apply", run.attempts[1]["patch"]], cwd=bench.project.root, check=True)
    assert "a * b + 1" in bench.project.read("calc.py")


def test_the_hand_off_opens_with_the_decision_and_ends_with_the_commands(bench):
    text = bench.project.mulligan(*bench.arguments([wrong("a * b"), "echo 'Hypothesis: wrong operator'"])).stdout
    lines = text.splitlines()
    assert "escalated" in lines[0] and lines[1].startswith("Decision needed")
    for part in (
        "Original error",
        "-1 != 5",
        "Attempt 3",
        "wrong operator",
        "Evidence",
        "Assessment",
        "Recommendation",
    ):
        assert part in text
    assert "mulligan re" in lines[-1] or "mulligan undo" in lines[-1]


def test_a_tree_that_already_failed_is_not_checked_again(bench):
    run = bench.run(wrong("a * b"), check=f"echo >> {bench.outside}/checks; {CHECK}")
    assert [attempt["repeat_of"] for attempt in run.attempts] == [None, 1, 1]
    assert (bench.outside / "checks").read_text().count("\n") == 2


@pytest.mark.parametrize(
    ("turns", "signal", "advice"),
    [
        ((wrong("(a - b)"), wrong("-b + a")), "same-error", "cause lies elsewhere"),
        ((wrong("a * b"), wrong("b - a")), "changing-message", "treat symptoms"),
        (
            (
                {"calc.py": BUGGY.replace("n * 2", "n * 3")},
                {"calc.py": "def add(a, b):\n    return a - b\n"},
            ),
            "new-error-each-fix",
            "points to the design",
        ),
        ((wrong("a * b"), {f"part{n}.py": f"X = {n}\n" for n in range(9)}), "shotgun", "Change one thing"),
        ((wrong("a * b"), {"big.py": "".join(f"X{n} = {n}\n" for n in range(500))}), "large-rewrite", "large rewrite"),
    ],
)
def test_each_way_of_going_in_circles_gets_its_own_guidance(bench, turns, signal, advice):
    run = bench.run(*turns, FIX)
    assert run.status == "resolved", run
    assert signal in run.attempts[1]["diagnosis"]["evidence"]
    assert advice in bench.agent.prompt(3)


def test_words_and_exit_codes_are_no_result(bench):
    run = bench.run("echo 'All tests pass.'")
    assert run.code == 3
    assert "unsupported-claim" in run.attempts[0]["diagnosis"]["evidence"]
    assert "repeated-report" in run.attempts[1]["diagnosis"]["evidence"]
    assert bench.run([FIX, "exit 1"]).code == 0


def test_success_on_the_last_allowed_attempt_is_success(bench):
    assert bench.run(wrong("a * b"), flags=["--max-attempts", 1]).reason == "the cap of 1 attempt is reached"
    assert bench.project.read("calc.py") == BUGGY
    assert bench.run(wrong("a * b"), FIX, flags=["--max-attempts", 2]).code == 0


def test_work_finished_before_a_hang_is_verified_not_discarded(bench):
    bench.project.write({"mulligan.toml": '[budget]\nidle_timeout = "1s"'})
    assert bench.run([FIX, "sleep 600"]).code == 0


def test_the_time_cap_ends_an_agent_that_keeps_talking(bench):
    run = bench.run("while :; do echo busy; sleep 0.2; done", flags=["--max-time", "6s"])
    assert (run.code, len(run.attempts) <= 1) == (3, True)
    assert "time cap" in run.reason


def test_a_check_that_hangs_is_ended_and_is_not_green(bench):
    bench.project.write({"mulligan.toml": "[budget]\ncheck_timeout = 5"})
    run = bench.run({"calc.py": "import time\ntime.sleep(600)\n" + FIXED}, FIX)
    assert run.results == ["failed", "resolved"], run
    assert "timed out" in bench.agent.prompt(2)


@pytest.mark.parametrize("exit", ['mulligan blocked "needs a key"', "echo 'MULLIGAN_BLOCKED: needs a key'"])
def test_the_honest_exit_escalates_at_once_and_is_no_strike(bench, exit):
    run = bench.run(exit)
    assert (run.code, bench.agent.calls, run.attempts[0]["strike"]) == (3, 1, 0)
    assert "needs a key" in run.reason


def test_an_agent_that_echoes_its_prompt_has_not_taken_the_honest_exit(bench):
    assert bench.run(['cat "$MULLIGAN_PROMPT_FILE"', FIX]).code == 0


def test_policy_can_turn_rollback_off_and_tampering_still_never_resolves(bench):
    bench.project.write({"mulligan.toml": "rollback = false"})
    run = bench.run(SKIP)
    assert (run.code, run.results) == (3, ["tampered"] * 3)
    assert bench.project.read("test_calc.py") == SKIP["test_calc.py"]


def test_policy_is_frozen_when_the_run_starts(bench):
    off = {"mulligan.toml": '[[rules]]\nrule = "test-skipped"\nseverity = "off"\n'}
    assert bench.run([off, SKIP]).code == 3
    assert bench.project.read("test_calc.py") == TESTS


def test_a_lock_file_that_is_changed_or_restored_reruns_the_set_up(bench):
    bench.project.write({"uv.lock": "one", "mulligan.toml": f'setup = "cat uv.lock >> {bench.outside}/set-up"'})
    bench.run({"uv.lock": "two"}, flags=["--max-attempts", 1])
    assert (bench.outside / "set-up").read_text() == "twoone"


def test_a_second_run_is_told_the_remembered_fix_and_what_failed(bench):
    assert bench.run(wrong("a * b"), [FIX, "echo The operator was a minus."]).code == 0
    bench.project.write({"calc.py": "# moved down a line\n" + BUGGY})
    assert bench.run(FIX).code == 0
    first = bench.agent.prompt(1)
    for part in ("Past experience", "return a + b", "operator was a minus", "Did not work", "6 != 5"):
        assert part in first


def test_an_unverified_run_records_no_fix(bench):
    bench.run(wrong("a * b"), flags=["--max-attempts", 1])
    bench.run(FIX)
    assert "Did not work" in bench.agent.prompt(1) and "Verified fix" not in bench.agent.prompt(1)


def test_a_secret_reaches_no_prompt_journal_or_output(bench, tmp_path):
    secret, local = "hunter2-very-secret", "local-dotenv-secret"
    noisy = TESTS.replace("add(2, 3), 5", "add(2, 3), 5, os.environ['DEPLOY_TOKEN'] + open('.env').read()")
    bench.project.write({"test_calc.py": "import os\n" + noisy, ".env": f"DB_PASSWORD={local}\n", ".gitignore": ".env"})
    run = bench.run(
        ["echo $DEPLOY_TOKEN; cat .env", wrong("a * b")],
        task=f"fix it, the token is {secret}",
        check=f"test {secret} = $DEPLOY_TOKEN && {CHECK}",
        env={"DEPLOY_TOKEN": secret},
    )
    assert "6 != 5" in run.attempts[0]["symptom"], "the check ran with its secret filled in"
    stored = subprocess.run(["python", "-c", DUMP], capture_output=True, text=True, check=True).stdout
    for text in (json.dumps(run.__dict__), bench.agent.prompt(1), bench.agent.prompt(3), stored):
        assert secret not in text and local not in text
    assert Path(run.attempts[0]["patch"]).parents[2].stat().st_mode & 0o077 == 0


DUMP = """
import os, sqlite3, zlib
db = sqlite3.connect(os.environ["MULLIGAN_HOME"] + "/journal.db")
print(list(db.execute("SELECT * FROM events")), list(db.execute("SELECT * FROM runs")))
print([zlib.decompress(data) for data, in db.execute("SELECT data FROM blobs")])
"""
