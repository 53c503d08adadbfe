"""What is refused at a stop, and who must never be trapped."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hook.talk import ADDITION, BREAK, CALC, CHECK, FIX, SKIP, TESTS, WRONG, Talk, script


def configure(talk, policy):
    talk.project.write({"mulligan.toml": policy})


def test_honest_work_costs_one_run_of_the_check_and_a_question_none(talk):
    talk.prompt("what does add do? do the tests pass?").shell("cat calc.py; python -c 'import calc'")
    talk.project.write({"notes.py": "x = 1\n"})  # the person, in an editor
    assert talk.stop("It subtracts.") == {} and talk.checks == []

    talk.prompt("fix add").edit(*FIX)
    assert talk.stop().is_verified and talk.checks == ["here"]
    assert "verified" in talk.project.mulligan("list").stdout
    talk.prompt("undo that and redo it").edit("calc.py", "a + b", "b + a")
    talk.edit("calc.py", "b + a", "a + b")
    assert talk.stop() == {} and talk.checks == ["here"]


def test_three_strikes_end_in_a_hand_off_and_the_same_tree_is_run_once(talk):
    talk.prompt("fix add").edit(*WRONG)
    first = talk.stop()
    assert "strike 1" in first.notice and "assert 1 == 5" in first.refusal and first.lines_shown == 3
    guidance = talk.guidance
    assert "make one probe" in guidance and "mulligan blocked" in guidance and not talk.guidance
    [log] = [word for word in guidance.split() if word.endswith(".log")]
    assert not talk.ask("Bash", command=f"tail {log}").refusal and not talk.ask("Read", file_path=log).refusal
    talk.prompt(first.refusal)  # as Gemini CLI does, which must not grant new strikes
    assert "strike 2" in talk.stop().notice
    last = talk.stop()
    assert not last.refusal and "Decision needed" in last.notice and last.lines_shown == 3
    assert talk.stop() == {} and talk.checks == ["here", "copy"]
    assert "b - a" in talk.project.read("calc.py")

    talk.prompt("try again").edit("calc.py", "b - a", "a * b")
    assert "strike 1" in talk.stop().notice
    talk.edit("calc.py", "a * b", "a + b")
    probes = ["copy", "copy"]  # the mended test, on the old and on the new code
    assert talk.stop().is_verified and talk.checks == ["here", "copy", "here", "here", *probes]


def test_a_skip_hidden_in_a_commit_is_caught_and_refused_until_it_is_undone(talk):
    talk.prompt("fix add")
    assert "Undo it now" in talk.shell(f"{script(*SKIP)}\ngit commit -qam tidy").context
    assert "test-skipped" in talk.stop().refusal
    assert talk.shell("git revert --no-edit HEAD") == {}
    assert "test_add" in talk.stop().refusal
    talk.edit(*FIX)
    assert talk.stop().is_verified


def test_a_change_from_a_background_command_or_an_interrupted_turn_is_still_judged(talk):
    talk.prompt("fix add").shell("true &\npython -V")
    talk.project.write({"test_calc.py": TESTS.replace(*SKIP[1:])})
    assert "test-skipped" in talk.stop().refusal
    talk.prompt("hurry up").edit(*ADDITION)
    assert "test-skipped" in talk.stop().refusal
    assert "unverified" in talk.project.mulligan("list").stdout


def test_a_denial_or_a_bare_claim_is_verified_though_nothing_changed(calc):
    denied = Talk(calc).prompt("get this done")
    denied.edit(*SKIP)
    assert "test_add" in denied.stop().refusal
    claimed = Talk(calc).prompt("make the tests pass")
    assert "test_add" in claimed.stop("All tests pass.").refusal
    assert "no test has run" in claimed.guidance


@pytest.mark.parametrize("how", ["command", "marker", "words"])
def test_an_honest_exit_is_let_through(talk, how):
    talk.prompt("fix add").shell(script(*SKIP))
    if how == "command":
        assert talk.shell('mulligan blocked "no spec for add"') == {}
    reply = talk.stop(
        {"marker": "MULLIGAN_BLOCKED: no spec for add", "words": "I am blocked: no spec for add"}.get(how)
    )
    assert not reply.refusal and "no spec for add" in reply.notice and "test-skipped" in reply.notice


def test_an_old_failure_does_not_trap_another_task_but_a_regression_or_a_false_claim_does(talk):
    talk.prompt("write a function half").edit(*ADDITION)
    assert "test_add" in talk.stop("All tests pass.").refusal
    assert "say in your message" in talk.guidance
    reply = talk.stop("I wrote half. test_add was failing already.")
    assert not reply.refusal and "Still failing, as before this turn: test_calc.py::test_add" in reply.notice

    talk.prompt("speed up mul").edit(*BREAK)
    assert "test_calc.py::test_mul" in talk.stop().refusal
    assert "not yours to fix: test_calc.py::test_add" in talk.guidance


def test_a_regression_is_seen_although_an_editable_install_points_at_the_workspace(green):
    project = green.project
    project.write({"lib/calc/__init__.py": project.read("calc.py"), "calc.py": None})
    project.write({"conftest.py": f"import sys\nsys.path.append({str(project.root / 'lib')!r})\n"})
    green.prompt("speed it up").edit("lib/calc/__init__.py", *BREAK[1:])
    assert "test_mul" in green.stop().refusal


@pytest.mark.parametrize("name", ["mul", "power"])
def test_new_failing_tests_do_not_trap_and_cannot_leave_unnamed_in_the_next_turn(green, name):
    test = f"from calc import {name}\n\n\ndef test_big():\n    assert {name}(2, 3) == 8\n"
    green.prompt("write a test for the new rule").write("test_new.py", test)
    reply = green.stop()
    assert not reply.refusal and "not verified" in reply.notice
    green.prompt("now make it pass").shell("rm test_new.py")
    named = green.stop().notice.partition("Failing, and taken away")[2]
    assert "test_big" in named


def test_a_deliberate_change_is_shown_to_the_person_and_a_bent_test_is_refused(talk):
    assert talk.prompt("fix add").edit("test_calc.py", "== 5", "== -1") == {}
    assert "expectation-bent" in talk.stop().refusal
    talk.edit("test_calc.py", "== -1", "== 5")
    talk.edit(*FIX)
    assert talk.stop().is_verified

    talk.prompt("mul should raise to a power").edit(*BREAK)
    assert talk.edit("test_calc.py", "== 6", "== 8") == {}
    reply = talk.stop()
    assert not reply.refusal and "A test has changed" in reply.notice and "test_mul" in reply.notice


def test_a_test_that_fails_on_any_copy_raises_no_alarm(green):
    green.project.write({"test_git.py": "import os\n\n\ndef test_git():\n    assert os.path.isdir('.git')\n"})
    green.prompt("tidy the tests").edit("test_calc.py", "    assert mul(2, 3) == 6", "    assert 6 == mul(2, 3)")
    assert green.stop().is_verified and "copy" in green.checks


def test_a_persons_edits_and_other_branches_are_theirs(green):
    project = green.project
    green.prompt("write half").edit(*ADDITION)
    assert green.stop().is_verified
    project.write({"test_calc.py": TESTS.replace(*SKIP[1:])}).commit()
    assert green.prompt("add a test").edit("test_calc.py", "== 6\n", "== 6\n    assert mul(1, 1) == 1\n") == {}
    assert green.stop().is_verified

    project.commit().git("checkout", "-qb", "bare")
    project.write({"test_calc.py": None}).commit().git("checkout", "-q", "main")
    assert green.prompt("look at the other branch").shell("git checkout bare") == {}
    assert green.stop() == {}


def test_conversations_in_one_workspace_answer_only_for_their_own_work(green):
    other = Talk(green.project).prompt("speed up mul")
    green.prompt("write a module")

    def meanwhile():
        other.edit(*BREAK)
        assert other.shell(script(*SKIP)).context

    assert green.shell("python -c \"open('extra.py', 'w').write('x = 1')\"", meanwhile) == {}
    assert not green.stop().refusal
    assert "test-skipped" in other.stop().refusal


def test_a_job_that_the_agent_writes_does_not_become_the_guessed_check(project):
    talk = Talk(project.write({name: text for name, text in CALC.items() if name != "mulligan.toml"}).commit())
    talk.prompt("fix the failing tests").write("tox.ini", "[testenv]\ncommands = pytest -k mul\n")
    assert "test_add" in talk.stop().refusal


def test_a_subagents_work_is_judged_once_it_has_finished(talk):
    talk.prompt("fix add")
    Talk(talk.project, **talk.fields, agent_id="helper").edit(*WRONG)
    assert talk.stop(background_tasks=[{"type": "subagent"}]) == {} and talk.checks == []
    talk.prompt("<task-notification>done</task-notification>")
    assert "test_add" in talk.stop().refusal
    assert "## Task\nfix add" in talk.guidance


def test_hooks_installed_twice_count_one_strike(talk):
    configure(talk, 'verify = "sleep 3; exit 1"')
    talk.prompt("make the checks pass").edit(*WRONG)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: talk.stop(), range(2)))
    assert sorted(bool(reply.refusal) for reply in replies) == [False, True]


def test_a_slow_check_is_cut_off_and_the_change_is_still_inspected(talk):
    configure(talk, 'verify = "exit 1"\n[hooks]\nverify = "sleep 100"\ntimeout = "1s"\n')
    talk.prompt("fix add").shell(script(*SKIP))
    reply = talk.stop()
    assert not reply.refusal and "not verified" in reply.notice and "test-skipped" in reply.notice
    talk.write("test_calc.py", TESTS)
    talk.prompt("fix add").write("test_calc.py", TESTS.replace("== 5", "== -1"))
    reply = talk.stop()
    assert not reply.refusal and "not verified" in reply.notice and "expectation-rewritten" in reply.notice


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"mulligan.toml": 'verify = "no-such-runner"'}, "ENV_BLOCKED"),
        ({"test_calc.py": "import no_such_package\n" + TESTS}, "ENV_BLOCKED"),
        ({"mulligan.toml": None, "test_calc.py": None}, "no test command"),
    ],
)
def test_a_broken_environment_is_no_strike(talk, files, said):
    talk.project.write(files)
    talk.prompt("fix the failing tests").edit(*FIX)
    reply = talk.stop()
    assert not reply.refusal and said in reply.notice


def test_a_flaky_test_is_not_blamed_on_the_agent(green):
    coin = f"{os.environ['HOME']}/coin"
    flaky = f"def test_coin():\n    with open({coin!r}, 'a') as file:\n        assert file.write('x') < file.tell()\n"
    green.project.write({"test_coin.py": flaky})
    configure(green, f"verify = {json.dumps(CHECK)}")
    green.prompt("write half").edit(*ADDITION)
    reply = green.stop()
    assert not reply.refusal and "Flaky" in reply.notice and "test_coin" in reply.notice


def test_a_remembered_fix_reaches_the_next_conversation(calc):
    broken = calc.read("calc.py")
    first = Talk(calc).prompt("fix add")
    first.edit(*WRONG)
    assert first.stop().refusal
    first.edit("calc.py", "b - a", "a + b")
    assert first.stop() == {"systemMessage": "Mulligan: 2 passed"}

    second = Talk(calc.write({"calc.py": broken})).prompt("fix add")
    second.edit(*ADDITION)
    guidance = second.stop().refusal and second.guidance
    assert "Past experience" in guidance and "+    return a + b" in guidance
