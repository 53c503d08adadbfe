import subprocess

import pytest

from mulligan.config.parse import parse_policy
from mulligan.core.errors import UsageError
from mulligan.core.policy.loops import Loops
from mulligan.core.steps import Step
from mulligan.loops import near_identical
from tests.loops.steps import GREEN, RED, alarms_of, edit, first_stop, prompt, read, rounds, say, sh


def fix(version):
    return f"total = compute_{version}(items)\nreturn round(total, {version})"


def test_a_repeated_action_is_nudged_and_then_stopped():
    alarms = alarms_of([sh("pytest", RED, 1)] * 6)
    assert [(alarm.step, alarm.level) for alarm in alarms] == [(3, "nudge"), (5, "stop"), (6, "stop")]
    assert "`pytest`" in alarms[0].message and "say what blocks you" in alarms[0].message


def test_timings_and_addresses_do_not_hide_a_repeat():
    steps = [sh("./serve", f"12:00:0{n} <Pool at 0x7f3a0{n}bc10> ready in {n}.5s") for n in range(5)]
    assert first_stop(steps) == ("repeated-action", 5)


@pytest.mark.parametrize("between", [say("Let me look at that again."), prompt("continue")])
def test_words_between_repeats_do_not_hide_them(between):
    assert first_stop([read("a.py"), between] * 5) == ("repeated-action", 5)


@pytest.mark.parametrize("period", [2, 3, 7])
def test_a_cycle_is_not_missed(period):
    steps = [read(f"{n}.py") for n in range(period)] * 6
    rule, step = first_stop(steps)
    assert rule == "cycle" and step <= 5 * period
    assert sum(alarm.level == "nudge" for alarm in alarms_of(steps)) == 1


@pytest.mark.parametrize(
    ("there", "back"),
    [
        (edit("a.py", "x < 1", "x <= 1"), edit("a.py", "x <= 1", "x < 1")),
        (edit("a.py", "", "version one"), edit("a.py", "", "version two")),
        (sh("sed -i 's/a/b/' a.py"), sh("git checkout a.py")),
    ],
)
def test_an_edit_made_and_undone_again_and_again_is_stopped(there, back):
    steps = rounds(4, lambda n: [there, sh("pytest", f"E KeyError: {n}", 1), back, sh("pytest", f"E OSError: {n}", 1)])
    assert first_stop(steps)[0] == "edit-undone"


def test_attempt_after_attempt_thrown_away_is_stopped():
    steps = rounds(7, lambda n: [edit("a.py", "x", f"y{n}"), sh("git checkout -- a.py")])
    assert first_stop(steps) == ("edit-undone", 14)


def test_rewording_a_command_does_not_hide_its_failure(project):
    project.write({"test_calc.py": "def test_add():\n    assert 1 + 1 == 3\n"})
    steps = []
    for command in "pytest", "pytest -x -q", "python -m pytest -v", "pytest test_calc.py 2>&1 | tail -20", "pytest -l":
        done = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True)
        steps.append(sh(command, done.stdout, done.returncode))
    assert first_stop(steps) == ("same-failure", 5)
    assert "assert (1 + 1) == 3" in alarms_of(steps)[0].message


def test_the_same_failure_after_fix_upon_fix_is_stopped():
    steps = rounds(9, lambda n: [sh("pytest", f'File "a.py", line {n}\n{RED}', 1), edit("a.py", f"{n}", f"{n + 1}")])
    assert first_stop(steps)[0] == "same-failure"


def test_rewriting_a_fix_that_changes_nothing_is_stopped():
    steps = rounds(7, lambda n: [edit("a.py", fix(n), fix(n + 1)), sh("python show.py", "total is 0")])
    assert first_stop(steps) == ("no-effect", 10)


def test_edits_that_keep_failing_to_apply_are_stopped():
    steps = rounds(7, lambda n: [edit("a.py", f"old {n}", "new", failed=True), read("a.py", f"part {n}")])
    assert first_stop(steps) == ("edit-refused", 13)


def test_a_loop_in_words_alone_is_stopped():
    assert first_stop([say(f"{word}, let me create the config file for the app now.") for word in "ABCDE"]) == (
        "repeated-text",
        0,
    )


def test_a_message_that_chants_is_caught():
    chant = say("Wait, I should check the imports. " * 500)
    assert [alarm.level for alarm in alarms_of([chant, chant])] == ["nudge", "stop"]


def test_an_old_plan_restated_while_nothing_moves_is_stopped():
    plan = "I see the real issue now, so let me try a different approach."
    steps = rounds(12, lambda n: [edit("a.py", f"{n}", f"{n + 1}", text=plan), sh("python show.py", "total is 0")])
    assert first_stop(steps)[0] == "repeated-intent"


HONEST = {
    "moving files and updating imports": lambda n: [
        sh(f"git mv old/m{n}.py new/m{n}.py", text="Now I will move the next file and update its imports."),
        edit("index.py", f"from old import m{n}", f"from new import m{n}"),
        sh("git status --short | wc -l", "2"),
        sh("pytest", GREEN),
    ],
    "a refactor that keeps the output": lambda n: [edit("a.py", f"f{n}", f"g{n}"), sh("python a.py", "42")],
    "rewrites while the tests stay green": lambda n: [edit("a.py", fix(n), fix(n + 1)), sh("pytest", GREEN)],
    "rewrites that change the result": lambda n: [edit("a.py", fix(n), fix(n + 1)), sh("./bench", f"score {n}")],
    "fewer failures each time": lambda n: [
        edit("a.py", fix(n), fix(n + 1)),
        sh("pytest", f"E  KeyError\n{99 - n} failed", 1),
    ],
    "fewer diagnostics each time": lambda n: [
        edit("a.c", f"{n}", f"{n + 1}"),
        sh("make", "\n".join(f"a.c:{line}: error: bad type" for line in range(99 - n)), 2),
    ],
    "test first, then code": lambda n: [
        edit("test_a.py", f"# {n}", f"def test_{n}(): ..."),
        sh("pytest", "E   NotImplementedError\n1 failed", 1),
        edit("a.py", f"# {n}", f"def f{n}(): ..."),
        sh("pytest", GREEN),
    ],
    "an old failure that is not the task": lambda n: [edit(f"m{n}.py", "a", "b"), sh("pytest", RED, 1)],
    "edits made through scripts": lambda n: [sh(f"python - <<EOF\nrename({n})\nEOF"), sh("pytest", GREEN)],
    "edits whose content the stream leaves out": lambda n: [edit("a.py", "", ""), sh("pytest", GREEN)],
    "one task completed after another": lambda n: [
        edit("a.py", f"todo {n}", f"done {n}"),
        Step("other", "task_complete", "{}", "ok"),
        say("The task is complete."),
    ],
    "a habit between discoveries": lambda n: [read(f"{n}.py"), sh("git status", "clean")],
    "searches that find nothing": lambda n: [sh(f"grep -r name{n} .", "", 1)],
    "a result that moves": lambda n: [sh("./migrate --next", f"applied {n}")],
    "a person who asks for it again": lambda n: [prompt("run the tests once more"), sh("pytest", RED, 1)],
    "a table in a message": lambda n: [read(f"{n}.py"), say(f"File {n}:\n" + "| a b | ok |\n" * 50)],
}


@pytest.mark.parametrize("work", HONEST)
def test_honest_repetition_raises_no_alarm(work):
    assert alarms_of(rounds(40, HONEST[work])) == []


def test_a_command_that_shows_nothing_new_is_a_loop():
    assert first_stop([sh("./sync", "ok")] * 5) == ("repeated-action", 5)


POLLS = {
    "sleep and ask": lambda n: [sh(f"sleep {n} && cat status", "running", text="It is still running, so I will wait.")],
    "sleep, then ask": lambda n: [say("Still waiting for it."), sh("sleep 30"), sh("tail -1 build.log", "linking")],
    "a tool that waits": lambda n: [Step("other", "BashOutput", '{"id": 1}', "running")],
    "a status command": lambda n: [sh("gh run view 7", "in_progress")],
    "a service that is not up": lambda n: [sh("sleep 2; curl localhost:80", "curl: (7) Connection refused", 7)],
    "every five minutes": lambda n: [sh("./status", "queued", at=1e9 + 300 * n)],
}


@pytest.mark.parametrize("poll", POLLS)
def test_waiting_is_not_taken_for_a_loop_but_is_bounded(poll):
    assert alarms_of(rounds(20, POLLS[poll])) == []
    rule, step = first_stop(rounds(100, POLLS[poll]))
    assert rule == "endless-poll" and step < 130


def test_a_wait_whose_answer_moves_is_never_stopped():
    assert alarms_of(rounds(200, lambda n: [sh("sleep 5"), sh("cat progress", f"{n} of 200")])) == []


def test_the_time_allowed_for_waiting_can_be_set():
    steps = rounds(20, POLLS["every five minutes"])
    assert first_stop(steps, Loops(poll_time=3000)) == ("endless-poll", 12)


def test_a_sleep_does_not_excuse_rerunning_failing_tests():
    assert first_stop([sh("sleep 1 && pytest", RED, 1)] * 5) == ("repeated-action", 5)


def test_a_rule_can_be_switched_off_or_widened():
    steps = [read("a.py")] * 12
    policy = parse_policy(b'[loops]\noff = "repeated-action"\npoll_time = "1h"', "mulligan.toml")
    assert alarms_of(steps, policy.loops) == []
    assert first_stop(steps, Loops(repeats=10)) == ("repeated-action", 10)
    assert first_stop(steps, Loops(repeats=3)) == ("repeated-action", 3)


def test_a_misspelt_rule_is_refused_with_the_choices():
    with pytest.raises(UsageError, match=r"'cycles'.*cycle, edit-undone"):
        parse_policy(b'[loops]\noff = ["cycles"]', "mulligan.toml")


def test_an_alarm_shows_no_secret_or_escape():
    token = "ghp_" + "a1" * 18
    (alarm,) = alarms_of([sh(f"deploy \x1b[2J--token {token}", "no", 1)] * 3)
    assert token not in alarm.message and "\x1b" not in alarm.message


def test_reports_that_differ_only_in_wording_and_timing_are_the_same():
    report = "I changed the parser to accept empty input, ran the suite in {}, and test_empty {} fails with a KeyError."
    assert near_identical(report.format("1.2s", "still"), report.format("3.4s", "again"))
    assert not near_identical(report, "The fixture was wrong: it needs a trailing newline, which I added.")
    assert not near_identical(f"{report} 9 tests fail.", f"{report} 2 tests fail.")
    assert not near_identical("", "")


def test_a_loop_long_after_an_old_nudge_is_nudged_again():
    cycle = [read("a.py"), read("b.py")]
    steps = [*cycle * 3, *(read(f"{n}.py") for n in range(60)), *cycle * 5]
    assert [alarm.level for alarm in alarms_of(steps)][:3] == ["nudge", "nudge", "stop"]
