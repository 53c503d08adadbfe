"""Decisions that rest on what the real Claude Code CLI reports. Only the model is scripted."""

from tests.support.agent_clis import only
from tests.support.model_server import edit, say, shell
from tests.support.scripted import BUGGY, CALC, CHECK, Outcome

pytestmark = only("claude")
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


def test_the_spend_cap_ends_the_run_and_is_no_strike(agent):
    outcome = run(agent, *[shell(f"echo {n}") for n in range(50)], flags=["--max-cost", "0.00001"])
    assert (outcome.code, len(agent.launches), outcome.attempts[0]["strike"]) == (3, 1, 0), outcome
    assert "spend cap" in outcome.reason and agent.model.remaining


def test_a_limit_given_to_the_agent_itself_ends_a_run_that_has_no_spend_cap(agent):
    outcome = run(agent, *[shell(f"echo {n}") for n in range(50)], flags=["--", "--max-budget-usd", "0.00001"])
    assert (outcome.code, len(agent.launches), outcome.attempts[0]["strike"]) == (3, 1, 0), outcome
    assert outcome.reason == "the agent reached its own limit on spending"
