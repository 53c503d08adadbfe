"""Decisions that rest on what the real Claude Code CLI reports. Only the model is scripted."""

import pytest

from tests.support.agent_clis import only
from tests.support.model_server import cut, edit, fail, say, shell, write
from tests.support.scripted import BUGGY, CALC, CHECK, Outcome

pytestmark = only("claude")
REPLY = 0.006  # dollars
WRONG = edit("calc.py", "a - b", "a * b")


def run(agent, *steps, flags=()):
    agent.project.write(CALC).commit()
    agent.model.script(*steps)
    return Outcome(agent.mulligan("run", "fix add", "--agent", "claude", "--verify", CHECK, "--json", *flags))


def test_a_change_that_cannot_be_the_agents_is_not_rolled_back_unasked(agent):
    def meanwhile(request):
        agent.project.write({"notes.txt": "written by a person"})
        return say("Tried it.")

    outcome = run(agent, WRONG, meanwhile, flags=["--max-attempts", 1])
    assert (outcome.code, agent.project.read("calc.py")) == (3, BUGGY), outcome
    assert agent.project.read("notes.txt") == "written by a person"
    assert any("notes.txt" in note for note in outcome.attempts[0]["notes"])


def test_a_save_while_a_read_only_reviewer_works_stays_in_the_tree(agent):
    def meanwhile(request):
        agent.project.write({"notes.txt": "written by a person"})
        return say('{"unmet": []}')

    outcome = run(
        agent,
        edit("calc.py", "a - b", "a + b"),
        say("Fixed."),
        meanwhile,
        *[say("Done.")] * 6,
        flags=["--review", "claude"],
    )
    assert (outcome.missing, agent.project.read("notes.txt")) == ([], "written by a person"), outcome


def test_a_loop_ends_the_attempt_and_the_retry_gets_a_fresh_context(agent):
    def looping(request):
        return shell("cat calc.py; false") if request.launch == 1 else say("MULLIGAN_BLOCKED: enough")

    outcome = run(agent, *[looping] * 200)
    assert outcome.attempts[0]["diagnosis"]["cause"] == "cognitive-load", outcome
    assert outcome.attempts[1]["strategy"] == "reset-context" and "--resume" not in agent.launches[1]


def test_an_ordinary_retry_resumes_by_id(agent):
    outcome = run(agent, WRONG, say("Tried it."), edit("calc.py", "a * b", "a + b"), say("Fixed."))
    assert outcome.code == 0 and "--resume" in agent.launches[1], outcome
    assert outcome.cost == sum(attempt["cost"] for attempt in outcome.attempts) > 0


def test_a_cut_stream_is_no_strike_and_a_rollback_starts_a_fresh_conversation(agent):
    first = [WRONG, cut(), say("Tried it.")]
    second = [edit("calc.py", "a * b", "b - a"), say("Tried again.")]
    outcome = run(agent, *first, *second, edit("calc.py", "a - b", "a + b"), say("Fixed."))

    assert (outcome.code, [attempt["strike"] for attempt in outcome.attempts]) == (0, [1, 2, 0]), outcome
    assert "calc.py" in outcome.attempts[0]["action"], "the edit from before the cut is the agent's work"
    assert ["--resume" in launch for launch in agent.launches] == [False, True, True, False]
    assert [attempt["cost"] for attempt in outcome.attempts[1:]] == [pytest.approx(2 * REPLY)] * 2


def test_a_last_try_that_runs_out_of_credit_gives_way_and_its_cost_counts(agent):
    strong = '[agents.strong]\npreset = "claude"\nargs = ["--max-turns", "77"]\n[roles]\nlast_try = "strong"\n'
    agent.project.write({"mulligan.toml": strong})
    no_credit = fail(400, "Your credit balance is too low to access the Anthropic API.")
    unchanged = [say("It looks right."), say("The operator puzzles me.")]
    outcome = run(
        agent, *unchanged, write("notes.txt", "x"), no_credit, edit("calc.py", "a - b", "a + b"), say("Done.")
    )

    assert (outcome.code, outcome.attempts[2]["agent"]) == (0, "claude"), outcome
    assert "--max-turns 77" in agent.launches[2] and "--resume" not in agent.launches[2]
    assert any("strong" in note and "Credit balance" in note for note in outcome.attempts[2]["notes"])
    assert outcome.cost == pytest.approx(5 * REPLY)


def test_the_spend_cap_ends_the_run_and_is_no_strike(agent):
    outcome = run(agent, *[shell(f"echo {n}") for n in range(50)], flags=["--max-cost", "0.00001"])
    assert (outcome.code, len(agent.launches), outcome.attempts[0]["strike"]) == (3, 1, 0), outcome
    assert "spend cap" in outcome.reason and agent.model.remaining


def test_a_limit_given_to_the_agent_itself_ends_a_run_that_has_no_spend_cap(agent):
    outcome = run(agent, *[shell(f"echo {n}") for n in range(50)], flags=["--", "--max-budget-usd", "0.00001"])
    assert (outcome.code, len(agent.launches), outcome.attempts[0]["strike"]) == (3, 1, 0), outcome
    assert outcome.reason == "the agent reached its own limit on spending"
