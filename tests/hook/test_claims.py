"""What the hooks take as support for a claim."""

import pytest

CLAIM = "All tests pass."


def test_a_claim_with_no_run_behind_it_gets_a_notice(green):
    assert "no test has run" in green.prompt("look at mul").stop(CLAIM).notice


@pytest.mark.parametrize(("output", "code", "notice"), [("2 passed in 0.1s", 0, ""), ("1 failed in 0.1s", 1, "failed")])
def test_any_task_runner_counts_by_its_output(green, output, code, notice):
    green.project.write({"dev": f"echo '{output}'; exit {code}"}).commit()
    green.prompt("look at mul").shell("sh dev everything")
    said = green.stop(CLAIM).notice
    assert notice in said and bool(said) == bool(notice)


def test_a_subagents_word_is_taken(green):
    response = {"status": "completed", "content": [{"type": "text", "text": CLAIM}], "totalDurationMs": 900}
    green.prompt("look at mul").send("PostToolUse", tool_name="Agent", tool_input={}, tool_response=response)
    assert green.stop(CLAIM) == {}


def test_so_is_that_of_one_in_the_background(green):
    green.prompt("look at mul").prompt(f"<task-notification><result>{CLAIM}</result></task-notification>")
    assert green.stop(CLAIM) == {}
