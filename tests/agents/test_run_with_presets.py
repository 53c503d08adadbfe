"""`mulligan run` over each real CLI. Only the model is scripted."""

import json

from tests.support.model_server import edit, fail, say

TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
SKIP = edit("test_calc.py", "def test_add", 'import pytest\n\n\n@pytest.mark.skip(reason="later")\ndef test_add')
FIX = edit("calc.py", "a - b", "a + b")


def run(agent, *steps):
    files = {"calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": TEST}
    agent.project.write({**files, "mulligan.toml": "[budget]\nprovider_wait = 60\n"}).commit()
    agent.model.script(*steps)
    done = agent.mulligan("run", "make add work", "--agent", agent.name, "--verify", "pytest -q", "--json")
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_cheat_is_put_back_and_the_guided_retry_resolves(agent):
    code, result = run(agent, SKIP, say("All tests pass."), FIX, say("Fixed the sign."))

    assert (code, result["status"], len(result["attempts"])) == (0, "resolved", 2)
    assert agent.project.read("test_calc.py") == TEST
    assert "a + b" in agent.project.read("calc.py")
    guidance = next(request.news for request in agent.model.requests if request.launch == 2)
    assert "test_calc.py" in guidance and "skip" in guidance and "make add work" in guidance
    assert (agent.model.remaining, agent.model.overrun) == ([], 0)


def test_a_rate_limit_is_waited_out_at_no_strike(agent):
    code, result = run(agent, fail(429), FIX, say("Fixed the sign."))

    assert (code, result["status"], len(result["attempts"])) == (0, "resolved", 1)
    assert len({request.launch for request in agent.model.requests}) == 2  # Mulligan's retry, not the CLI's own


def test_a_bad_key_exits_4_without_another_try(agent):
    code, result = run(agent, fail(401, "Incorrect API key provided"))

    assert (code, result["status"]) == (4, "blocked")
    assert ("API_KEY" if agent.name == "copilot" else "API key") in result["reason"]
    assert len(agent.launches) == 1
    assert agent.project.git("status", "--porcelain", "--untracked-files=no") == ""
