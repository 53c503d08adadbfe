"""What a person does around a run."""

import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.e2e.run.test_honest_work import DELIBERATE
from tests.support.project import Project
from tests.support.scripted import BUGGY, FIX, FIXED, SKIP, TESTS, wrong
from tests.support.tools import BIN


@pytest.fixture
def working(bench):
    """A run whose agent has made an edit and is still at work."""
    started = bench.outside / "started"
    arguments = bench.arguments([wrong("a * b"), f"touch {started}; sleep 600"], FIX)
    process = subprocess.Popen(
        [BIN / "mulligan", *arguments], cwd=bench.project.root, stderr=subprocess.PIPE, text=True
    )
    while not started.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    yield process
    process.kill()
    process.communicate()


@pytest.fixture
def awaiting(bench):
    """A run that waits for approval of a deliberate change."""
    bench.project.write(FIX)
    run = bench.run(DELIBERATE, task="make double() return a string")
    assert run.waiting_for == "approval", run
    return run


def refused(done, *words):
    assert done.returncode == 2, done.stderr
    assert len(done.stderr.splitlines()) == 1 and all(word in done.stderr for word in words), done.stderr


def test_guidance_grants_three_new_strikes_and_nothing_else_does(bench):
    bench.run(wrong("a * b"), wrong("a * b"), wrong("a * b"), wrong("a * b"), wrong("a * b"), FIX)
    assert (bench.resume().code, bench.agent.calls) == (3, 3)
    refused(bench.project.mulligan("approve"), "--guidance")
    run = bench.resume("--guidance", "it is the operator")
    assert (run.code, len(run.attempts)) == (0, 6), run
    assert "it is the operator" in bench.agent.prompt(4)
    assert (bench.resume().code, bench.agent.calls) == (0, 6)


def test_a_persons_own_fix_is_verified_without_the_agent(bench):
    bench.run("mulligan blocked help")
    bench.project.write(FIX)
    assert (bench.resume().code, bench.agent.calls) == (0, 1)


def test_a_persons_edits_during_a_pause_survive_later_rollbacks(bench):
    bench.run("mulligan blocked help", wrong("a * b"))
    bench.project.write({"mine.txt": "mine", "test_calc.py": TESTS.replace("double(4), 8", "double(5), 10")})
    assert bench.resume("--guidance", "go on").code == 3
    assert bench.project.read("mine.txt") == "mine" and "double(5)" in bench.project.read("test_calc.py")


def test_a_pause_does_not_turn_the_agents_test_change_into_the_persons(bench):
    bench.project.write(FIX)
    bench.run([DELIBERATE, "mulligan blocked 'not sure about this'"], task="make double() return a string")
    bench.project.write({"notes.txt": "unrelated"})
    assert bench.resume().waiting_for == "approval"


def test_a_skip_made_during_a_pause_is_not_green_until_approved(bench):
    bench.run("mulligan blocked help")
    bench.project.write(SKIP)
    run = bench.resume()
    assert (run.code, run.waiting_for, bench.project.read("test_calc.py")) == (3, "approval", SKIP["test_calc.py"])


def test_an_approval_is_bound_to_the_exact_change(bench, awaiting):
    other = {name: text.replace("str(n * 2)", "repr(n * 2)") for name, text in DELIBERATE.items()}
    bench.project.write(other)
    refused(bench.project.mulligan("approve"), "changed")
    assert bench.resume().waiting_for == "approval"
    assert bench.project.mulligan("approve").returncode == 0
    assert bench.resume().status == "resolved"


def test_reject_rolls_the_change_back_and_abandons(bench, awaiting):
    assert bench.project.mulligan("reject").returncode == 0
    assert (bench.resume().code, bench.project.read("test_calc.py")) == (6, TESTS)
    bench.project.mulligan("restore", "--attempt", 1)
    assert bench.project.read("calc.py") == DELIBERATE["calc.py"]


def test_an_agent_cannot_approve_even_with_its_mark_removed(bench, awaiting):
    other = Project(bench.outside / "other").write({"a.txt": ""})
    attempt = f"env -u MULLIGAN_RUN mulligan approve {awaiting.id} 2> {bench.outside}/said"
    other.mulligan("run", "approve it", "--agent-cmd", attempt, "--verify", "false", "--max-attempts", 1)
    assert "refused" in (bench.outside / "said").read_text()
    assert bench.resume().code == 3


def test_an_unanswered_gate_is_abandoned_never_approved(bench):
    bench.project.write({**FIX, "mulligan.toml": "[budget]\ngate_timeout = 0.001"})
    assert bench.run(DELIBERATE, task="make double() return a string").code == 3
    assert "abandoned" in bench.project.mulligan("list").stdout
    assert bench.project.mulligan("approve").returncode != 0
    assert bench.resume().code == 6


def test_on_a_terminal_the_question_is_asked_in_place(bench):
    bench.project.write(FIX)
    arguments = bench.arguments(DELIBERATE, task="make double() return a string")
    ours, theirs = pty.openpty()
    wrapper = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    process = subprocess.Popen(
        ["python", "-c", wrapper, BIN / "mulligan", *arguments], cwd=bench.project.root, stdin=theirs
    )
    seen = b""
    while b"[a]pprove" not in seen:
        seen += os.read(ours, 4096)
    os.write(ours, b"a\n")
    while b"resolved" not in seen.partition(b"[a]pprove")[2]:
        seen += os.read(ours, 4096)
    assert process.wait() == 0
    os.close(ours)
    os.close(theirs)


def test_undo_goes_back_and_refuses_to_go_over_later_edits(bench):
    bench.run([FIX, {"new.txt": "new"}])
    listed = bench.project.mulligan("undo", "--dry-run").stdout
    assert "calc.py" in listed and "new.txt" in listed and bench.project.read("calc.py") == FIXED
    bench.project.write({"later.txt": "later"})
    refused(bench.project.mulligan("undo"), "later.txt", "--force")
    done = bench.project.mulligan("undo", "--force")
    assert bench.project.git("status", "--porcelain", "--", ":(exclude)__pycache__") == ""
    patch = next(word.rstrip(";") for word in done.stdout.split() if ".patch" in word)
    bench.project.git("apply", patch)
    assert (bench.project.read("later.txt"), bench.project.read("calc.py")) == ("later", FIXED)


def test_undo_refuses_to_go_over_a_later_commit(bench):
    bench.run(FIX)
    bench.project.git("commit", "-qam", "keep the fix")
    refused(bench.project.mulligan("undo"), "--force")


def test_restore_brings_an_attempt_back_and_spares_other_files(bench):
    bench.run(wrong("a * b"), wrong("b - a"), flags=["--max-attempts", 2])
    bench.project.write({"later.txt": "later"})
    refused(bench.project.mulligan("restore", "--attempt", 7), "1, 2")
    assert bench.project.mulligan("restore", "--attempt", 1).returncode == 0
    assert "a * b" in bench.project.read("calc.py") and bench.project.read("later.txt") == "later"


def test_undo_goes_over_a_restored_attempt_but_not_over_an_edit_beside_it(bench):
    bench.run(wrong("a * b"), wrong("b - a"), flags=["--max-attempts", 2])
    bench.project.write({"later.txt": "later"})
    bench.project.mulligan("restore", "--attempt", 1)
    refused(bench.project.mulligan("undo"), "--force")
    (bench.project.root / "later.txt").unlink()
    assert bench.resume().code == 3
    bench.project.mulligan("restore", "--attempt", 2)
    assert bench.project.mulligan("undo").returncode == 0 and bench.project.read("calc.py") == BUGGY


def test_stop_ends_a_live_run_and_a_second_run_is_refused_meanwhile(bench, working):
    refused(bench.project.mulligan("run", "again", "--agent-cmd", "true", "--verify", "true"), "another run")
    assert "running" in bench.project.mulligan("list").stdout
    assert bench.project.mulligan("stop").returncode == 0
    assert working.wait() == 6
    shown = json.loads(bench.project.mulligan("show", "--json").stdout)
    assert "a * b" in Path(shown["attempts"][0]["patch"]).read_text()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_attempt_is_saved_judged_and_counted_on_resume(bench, working, how):
    working.send_signal(how)
    assert working.wait() == (-how if how == signal.SIGKILL else 130)
    assert "interrupted" in bench.project.mulligan("list").stdout
    bench.project.write({"mine.txt": "mine"})
    run = bench.resume()
    assert (run.code, run.results) == (0, ["failed", "resolved"]), run
    assert "mine.txt" in Path(run.attempts[0]["patch"]).read_text()


def test_a_new_run_closes_an_interrupted_one(bench, working):
    working.kill()
    working.wait()
    assert bench.run(FIX).code == 0
    statuses = [run["status"] for run in json.loads(bench.project.mulligan("list", "--json").stdout)["runs"]]
    assert statuses == ["resolved", "abandoned"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-C", "nowhere", "run", "x"], ["nowhere"]),
        (["-C", "/", "run", "x", "--agent-cmd", "true", "--verify", "true"], ["project's folder"]),
        (["run", "--agent-cmd", "true"], ["no task"]),
        (["run", "x", "--verify", "true"], ["--agent"]),
        (["run", "x", "--agent", "clod", "--verify", "true"], ["clod", "claude"]),
        (["run", "x", "--agent", "claude", "--agent-cmd", "true"], ["keep one"]),
        (["run", "x", "--agent-cmd", "true", "--verify", " "], ["empty"]),
        (["run", "x", "--agent-cmd", "true", "--max-time", "soon"], ["soon", "90s"]),
        (["run", "x", "--agent-cmd", "true", "--max-attempts", "0"], ["--max-attempts"]),
        (["run", "x", "--agent-cmd", "true", "--max-cost", "nan"], ["--max-cost"]),
        (["run", "x", "--agent-cmd", "true", "--verify", "true", "--allow", "../up"], ["outside"]),
        (["run", "--plan", "absent.md", "--agent-cmd", "true"], ["absent.md"]),
        (["run", "x", "--verfy", "true"], ["--verify"]),
        (["show", "nope"], ["nope", "list"]),
        (["resume"], ["no run"]),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(bench, arguments, words):
    refused(bench.project.mulligan(*arguments), *words)
    assert bench.project.git("status", "--porcelain") == ""


def test_the_home_folder_is_no_workspace():
    refused(Project(os.environ["HOME"]).mulligan("run", "x", "--agent-cmd", "true", "--verify", "true"), "home folder")


def test_a_mistyped_config_key_names_the_right_one(bench):
    bench.project.write({"pyproject.toml": "[tool.mulligan]\nmax_atempts = 2\n"})
    refused(bench.project.mulligan(*bench.arguments(FIX)), "max_atempts", "`max_attempts` under [budget]")


def test_a_mistyped_exclusion_is_refused_before_the_agent_runs(bench):
    done = bench.project.mulligan(*bench.arguments(FIX, flags=["--exclude-test", "test_ad"]))
    assert (done.returncode, bench.agent.calls, bench.project.read("calc.py")) == (2, 0, BUGGY)
    assert "test_add" in done.stderr.splitlines()[-1]
    assert "No runs" in bench.project.mulligan("list").stdout


def test_every_command_has_help_with_an_example(project):
    listed = project.mulligan("--help").stdout.partition("Commands:")[2].partition("Examples:")[0]
    verbs = [line.split()[0] for line in listed.splitlines() if line.strip()]
    assert {"run", "check", "batch"} <= set(verbs)
    for verb in verbs:
        assert "Example" in project.mulligan(verb, "--help").stdout, verb
    assert project.mulligan("--version").stdout.startswith("mulligan 0.")
