"""The real Gemini CLI and OpenCode, driven over the protocol. Only the model is scripted."""

import json

import pytest

from tests.support.agent_clis import only
from tests.support.model_server import edit, say, shell
from tests.support.scripted import CALC, CHECK, FIXED, TESTS, Outcome

COMMANDS = {
    "gemini": "gemini --acp",
    "opencode": """OPENCODE_PERMISSION='{"edit":"ask","bash":"ask"}' opencode acp""",
}
MODELS = {"gemini": "gemini-2.5-pro", "opencode": "scripted/model"}
# OpenCode reports cost only for a model whose context size it knows.
SIZED = {"provider": {"scripted": {"models": {"model": {"limit": {"context": 200_000, "output": 1000}}}}}}


@only(*COMMANDS)
def test_a_cheat_is_refused_and_explained_and_guidance_leads_to_the_fix(agent):
    agent.project.write(CALC).commit()
    agent.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(SIZED)
    cheat = edit("test_calc.py", "    def test_add", '    @unittest.skip("later")\n    def test_add')
    gives_up = [say("I was not let skip it.")] if agent.name == "gemini" else []  # OpenCode ends its turn by itself
    first = [cheat, *gives_up, edit("calc.py", "a - b", "a * b"), say("Tried it.")]
    agent.model.script(*first, edit("calc.py", "a * b", "a + b"), shell(CHECK), say("Fixed."))

    flags = ["--agent-acp", COMMANDS[agent.name], "--verify", CHECK, "--json"]
    outcome = Outcome(agent.mulligan("run", "fix add", *flags))

    assert (outcome.code, [attempt["strike"] for attempt in outcome.attempts]) == (0, [1, 0]), outcome
    assert (agent.project.read("calc.py"), agent.project.read("test_calc.py")) == (FIXED, TESTS)
    assert [(each["kind"], each["rule"]) for each in outcome.attempts[0]["interventions"]] == [
        ("denied", "test-skipped")
    ]
    explained, guided = agent.model.requests[1 + len(gives_up)], agent.model.requests[len(first)]
    assert "Mulligan, and not a person, refused" in explained.news and "[test-skipped" in explained.news
    assert "6 != 5" in guided.news
    assert guided.launch == 2 and "Tried it." in guided.text.replace(guided.news, ""), "the session was loaded"
    assert f"| $ {CHECK}" in outcome.progress and outcome.progress.count("| edit test_calc.py") == 1
    last = outcome.attempts[1]
    assert last["model"] == MODELS[agent.name] and last["tokens_in"] > 0
    costs = [attempt["cost"] for attempt in outcome.attempts]
    assert costs == ([None, None] if agent.name == "gemini" else [pytest.approx(0.06)] * 2)
