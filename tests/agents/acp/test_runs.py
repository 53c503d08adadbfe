"""Whole runs with a scripted agent on the SDK."""

import json
import subprocess
import sys
import time

import psutil
import pytest

import mulligan
from mulligan.config.parse import parse_policy
from mulligan.core.errors import UsageError
from mulligan.core.policy import Policy
from mulligan.runs.request import Request, specify
from tests.support.acp_agent import AcpAgent, hang, say, shell, write
from tests.support.scripted import CHECK, FIXED, SKIP, TESTS, Outcome
from tests.support.tools import BIN

FIX = write("calc.py", FIXED)
SKIPS = write("test_calc.py", SKIP["test_calc.py"])
WITHOUT_ITS_TEST = TESTS.replace("    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n\n", "")


def run(bench, *flags, task="fix the failing test"):
    return Outcome(bench.project.mulligan("run", task, "--verify", CHECK, "--json", *flags))


def configure(bench, agent, rest=""):
    bench.project.write({"mulligan.toml": f"{rest}\n[agents.mine]\nacp = {json.dumps(agent.cmd)}\n"}).commit()


def test_only_what_the_run_would_put_back_is_refused_and_a_command_that_cheats_is_put_back(bench):
    bench.project.write({"schema.sql": "--"})
    skips_a_passing_test = TESTS.replace("    def test_double", '    @unittest.skip("slow")\n    def test_double')
    moved = TESTS.replace("CalcTest", "AddTest").partition("\n    def test_double")[0]
    edits = [
        (SKIPS, False),
        (write("schema.sql", "drop"), False),
        (write("test_calc.py", WITHOUT_ITS_TEST), False),
        (write("test_calc.py", skips_a_passing_test), True),  # only the person can tell
        (write("test_calc.py", TESTS), True),
        (write("test_moved.py", moved), True),
        (write("test_calc.py", WITHOUT_ITS_TEST), True),  # now it is a move
        (write("test_calc.py", TESTS), True),
        (shell("rm test_moved.py; sed -i.old 's/^    def test_add/    @unittest.skip(\"x\")\\n&/' test_calc.py"), True),
        (shell("rm *.old; echo '# a note' | cat - test_calc.py > next; mv next test_calc.py"), True),
    ]
    agent = AcpAgent(bench.outside / "acp", [edit for edit, _ in edits], [say("I see.")], [FIX, say("Fixed.")])
    configure(bench, agent, 'agent = "mine"\nprotect = ["schema.sql"]')
    outcome = run(bench)

    assert [answer == "allow_once" for answer in agent.heard("answer")] == [allowed for _, allowed in edits] + [True]
    assert (outcome.code, outcome.attempts[0]["put_back"]) == (0, ["test_calc.py"]), outcome
    refused = [each["rule"] for each in outcome.attempts[0]["interventions"]]
    assert refused == ["test-skipped", "path-protected", "test-deleted"]
    _, explanation, guidance = agent.heard("prompt")
    assert all(rule in explanation for rule in refused) and "Mulligan denied a change: schema.sql" in guidance
    assert agent.heard("load") == [], "it would remember what was put back"


def test_a_skip_that_the_task_asks_for_is_put_to_the_person_and_not_refused(bench):
    agent = AcpAgent(bench.outside / "acp", [SKIPS, say("Skipped.")])
    outcome = run(bench, "--agent-acp", agent.cmd, task="skip the failing test test_add")
    assert (outcome.code, agent.heard("answer"), outcome.attempts[0]["strike"]) == (3, ["allow_once"], 0), outcome


def test_a_loop_and_a_silence_are_each_cancelled_and_a_fallback_may_be_such_an_agent(bench):
    agent = AcpAgent(bench.outside / "acp", [shell("cat calc.py; false")] * 50, [FIX, hang()])
    configure(bench, agent, '[roles]\nfallback = ["mine"]\n[budget]\nidle_timeout = "8s"')
    outcome = run(bench, "--agent-acp", "echo no such flag; exit 2")

    assert (outcome.code, [attempt["agent"] for attempt in outcome.attempts]) == (0, ["mine"] * 2), outcome
    assert outcome.attempts[0]["diagnosis"]["cause"] == "cognitive-load" and len(agent.heard("answer")) < 12
    assert agent.heard("cancel") == ["first"] * 2


def test_as_the_librarys_reviewer_it_may_only_read(bench, monkeypatch):
    agent = AcpAgent(bench.outside / "acp", [write("calc.py", ""), shell("touch x")], [say('{"unmet": []}')])
    configure(bench, agent)
    monkeypatch.chdir(bench.project.root)
    result = mulligan.supervise(
        lambda _: bench.project.write({"calc.py": FIXED}) and "", "fix add", verify=CHECK, review="mine"
    )

    assert (result.status, agent.heard("answer")) == ("resolved", ["reject_once"] * 2)
    assert "this role may only read" in agent.heard("prompt")[1]


def test_the_agent_dies_with_mulligan_and_the_run_resumes(bench):
    agent = AcpAgent(bench.outside / "acp", [hang()], [FIX, say("Fixed.")])
    command = [BIN / "mulligan", "run", "fix add", "--verify", CHECK, "--agent-acp", agent.cmd]
    with subprocess.Popen(command, cwd=bench.project.root, stderr=subprocess.DEVNULL) as supervisor:
        while not agent.heard("hang"):
            assert supervisor.poll() is None
            time.sleep(0.1)
        its_process = psutil.Process(*agent.heard("pid"))
        supervisor.kill()
    its_process.wait(30)
    assert bench.resume().code == 0 and len(agent.heard("pid")) == 2


@pytest.mark.parametrize(
    ("asked", "config"),
    [
        ({"agent_acp": "agent"}, ""),
        ({"agent": "claude", "review": "mine"}, ""),
        ({"agent": "claude"}, '[roles]\nlast_try = "mine"'),
    ],
)
def test_without_the_extra_no_run_starts(project, monkeypatch, asked, config):
    monkeypatch.setitem(sys.modules, "acp", None)
    policy = parse_policy(f'{config}\n[agents.mine]\nacp = "agent"'.encode(), "mulligan.toml")
    with pytest.raises(UsageError, match="install Mulligan with its `acp` extra"):
        specify(Request("fix", ["true"], **asked), project.root, policy)
    assert specify(Request("fix", ["true"], "claude"), project.root, Policy(agents=policy.agents))


def test_the_sdk_is_imported_only_on_use():
    code = "import sys, mulligan.runs.start, mulligan.runs.request; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_agent_is_named_in_one_way_and_its_secrets_are_not_stored(project, monkeypatch):
    def agent_of(**asked):
        return specify(Request("fix", ["true"], **asked), project.root, Policy()).agent

    monkeypatch.setenv("MY_API_KEY", "a-long-secret-value")
    assert agent_of(agent_acp="agent --key a-long-secret-value").acp == "agent --key [secret:MY_API_KEY]"
    with pytest.raises(UsageError, match="both --agent-cmd and --agent-acp"):
        agent_of(agent_acp="a", agent_cmd="b")
    with pytest.raises(UsageError, match="arguments after `--` are for a preset"):
        agent_of(agent_acp="a", agent_args=["-v"])
    for more, problem in ('cmd = "b"', "give exactly one"), ('args = ["-v"]', "put the arguments in `acp`"):
        with pytest.raises(UsageError, match=problem):
            parse_policy(f'[agents.mine]\nacp = "a"\n{more}'.encode(), "mulligan.toml")
