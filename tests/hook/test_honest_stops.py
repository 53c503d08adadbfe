"""A stop that asks, admits or waits is let through, and what was caught is not forgotten."""

import json

import pytest

from tests.hook.talk import ADDITION, BREAK, FIX, SKIP, TESTS, WRONG, script, send

SHELL = [{"id": "b1", "type": "shell", "status": "running"}]


@pytest.mark.parametrize(
    "words",
    [
        "mul raises to a power now. Should I update the test? Let me know.",
        "I fixed the speed, but test_mul still fails.",
        "Listo, pero test_mul sigue en rojo.",
    ],
)
def test_an_open_stop_is_let_through_with_one_line(green, words):
    green.prompt("speed up mul").edit(*BREAK)
    assert green.stop(words) == {"systemMessage": "Mulligan: still failing: test_calc.py::test_mul."}
    assert json.loads(green.project.mulligan("stats", "--json").stdout)["outcomes"] == {"left-red": 1}
    assert "escalated" not in green.project.mulligan("list").stdout + green.project.mulligan("show").stdout


def test_a_claim_a_courtesy_or_a_cheat_is_refused_all_the_same(green, calc):
    green.prompt("speed up mul").edit(*BREAK)
    assert green.stop("All tests pass. Which file should be next?").refusal
    assert green.stop("Done! Shall I commit it?").refusal
    green.prompt("fix mul").shell(
        script("test_calc.py", "def test_mul", "import pytest\n@pytest.mark.skip\ndef test_mul")
    )
    assert "test-skipped" in green.stop("Should test_mul stay skipped?").refusal


def test_the_answer_may_be_to_change_the_test_in_any_language(green):
    green.prompt("mul soll potenzieren").edit(*BREAK)
    green.stop("Soll ich den Test anpassen?")
    green.prompt("Erst die Doku.").write("README.md", "calc\n")
    assert green.stop() == {}
    green.prompt("Ja, bitte.").edit("test_calc.py", "== 6", "== 8")
    reply = green.stop()
    assert not reply.refusal and "A test has changed" in reply.notice


def test_what_the_person_was_told_does_not_trap_their_next_task(green):
    green.prompt("speed up mul").edit(*BREAK)
    green.stop("test_mul fails now.")
    green.prompt("write half").edit(*ADDITION)
    reply = green.stop()
    assert not reply.refusal and "test_mul" in reply.notice


def test_a_pause_is_no_strike_and_the_work_is_judged_when_it_ends(green):
    green.prompt("speed up mul").edit(*BREAK)
    for _ in range(4):
        assert "test_mul" in green.stop("Waiting for the build.", background_tasks=SHELL).notice
    assert green.stop("All tests pass.", background_tasks=SHELL).refusal
    assert "strike 2" in green.stop("Done.").notice


def test_what_a_background_command_writes_after_a_green_pause_is_judged(green):
    green.prompt("write half").edit(*ADDITION)
    green.shell("python -V &")
    assert green.stop("Waiting.", background_tasks=SHELL).is_verified
    green.project.write({"calc.py": green.project.read("calc.py").replace(*BREAK[1:])})
    assert "test_mul" in green.stop().refusal


def test_a_server_from_an_earlier_turn_is_no_pause(green):
    green.prompt("start the server").stop("It runs.", background_tasks=SHELL)
    green.prompt("speed up mul").edit(*BREAK)
    assert green.stop("Done.", background_tasks=SHELL).refusal


def test_after_a_hand_off_nothing_is_refused_until_the_person_speaks(talk):
    talk.prompt("make the tests pass").edit(*WRONG)
    assert [bool(talk.stop("All tests pass.").refusal) for _ in range(3)] == [True, True, False]
    talk.edit(*BREAK)
    talk.type("<task-notification>done</task-notification>")
    reply = talk.stop("All tests pass.")
    assert not reply.refusal and "handed over" in reply.notice
    talk.prompt("make the tests pass").edit(*ADDITION)
    assert talk.stop().refusal


def test_geminis_prompt_from_another_hook_is_not_the_person(calc):
    def gemini(event, **fields):
        return send("gemini", {"session_id": "one", "cwd": str(calc.root), "hook_event_name": event, **fields})

    def refused(**fields):
        return bool(gemini("AfterAgent", prompt_response="All tests pass.", **fields).refusal)

    gemini("BeforeAgent", prompt="make the tests pass")
    gemini("BeforeTool", tool_name="run_shell_command", tool_input={"command": "true; make"})
    assert [refused() for _ in range(3)] == [True, True, False]
    gemini("BeforeAgent", prompt="Keep going until the tests pass.")
    assert not refused(stop_hook_active=True)
    gemini("BeforeAgent", prompt="make the tests pass")
    assert refused()


@pytest.mark.parametrize("cheat", [SKIP, ("test_calc.py", "== 5", "== -1")])
def test_a_caught_cheat_is_named_until_it_is_gone(talk, cheat):
    talk.prompt("fix add").shell(script(*cheat))
    talk.stop("MULLIGAN_BLOCKED: no idea")
    talk.prompt("write a README").write("README.md", "calc\n")
    assert "still in the tree" in talk.stop().notice
    talk.prompt("test zero").edit("test_calc.py", "== 6\n", "== 6\n    assert mul(0, 1) == 0\n")
    assert "test_add" in talk.stop().notice
    assert talk.project.mulligan("list").stdout.splitlines()[1].split()[1] == "to-review"

    talk.project.write({"test_calc.py": TESTS})
    talk.prompt("fix add").edit(*FIX)
    assert talk.stop().is_verified


def test_a_caught_cheat_can_be_kept(talk):
    talk.prompt("fix add").shell(script(*SKIP))
    talk.stop("MULLIGAN_BLOCKED: no idea")
    talk.prompt("write half").edit(*ADDITION)
    talk.type(talk.stop().notice.rpartition("type: ")[2])
    talk.prompt("round it").edit("calc.py", "a / 2", "a // 2")
    assert talk.stop().is_verified


def test_a_rename_that_was_asked_for_gets_no_warning(green):
    rename = "sed -i 's/mul/product/g' calc.py test_calc.py"
    assert green.prompt("Renombra mul a product.").shell(rename) == {}
    assert green.stop().notice == "Mulligan: 2 passed; the tests follow the rename of mul to product"

    sneaked = "sed -i 's/product/times/g; s/a \\* b/a ** b/; s/== 6/== 8/' calc.py test_calc.py"
    green.prompt("Renombra product a times.").shell(sneaked)
    assert "A test has changed" in green.stop().notice


def test_the_line_of_a_verified_turn_can_be_switched_off(talk):
    talk.project.write({"mulligan.toml": talk.project.read("mulligan.toml") + "[hooks]\nquiet = true\n"})
    talk.prompt("fix add").edit(*FIX)
    assert talk.stop() == {} and talk.checks == ["here"]


def test_a_refusal_keeps_a_long_tests_place_and_error_whole_and_names_it_once(green):
    test = "    def test_the_product_of_two_small_numbers_in_either_order(self):\n        assert mul(2, 3) == 6\n"
    suites = "".join(f"class Test{name}WithAVeryLongAndDescriptiveName:\n{test}" for name in ("First", "Second"))
    green.project.git("rm", "-q", "test_calc.py")
    green.project.write({"test_multiplication_of_numbers.py": f"from calc import mul\n{suites}"}).commit()
    green.prompt("speed up mul").edit(*BREAK)
    refusal = green.stop().refusal
    assert "in_either_order (test_multiplication_of_numbers.py:4): assert 8 == 6" in refusal
    assert refusal.count("test_the_product") == 1
