import asyncio
import re
import subprocess
import sys

import pytest

import mulligan
from tests.e2e.run.test_honest_work import DELIBERATE
from tests.support.scripted import BUGGY, CHECK, FIX, SKIP, TESTS, wrong
from tests.support.tools import REPOSITORY


def playing(bench, *turns):
    """An agent that writes each turn's files, and keeps its prompts."""

    def agent(prompt):
        agent.prompts.append(prompt)
        turn = turns[min(len(agent.prompts), len(turns)) - 1]
        if isinstance(turn, Exception):
            raise turn
        return turn if isinstance(turn, str) else bench.project.write(turn) and "Done."

    agent.prompts = []
    return agent


def where(bench):
    return {"workspace": bench.project.root, "verify": CHECK}


def results(result):
    return [attempt["result"] for attempt in result.attempts]


def test_importing_mulligan_loads_nothing_else_and_every_public_name_exists():
    script = "import sys; before = set(sys.modules); import mulligan; print(*sorted(set(sys.modules) - before))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "mulligan",
        "mulligan._version",
    ]
    assert all(getattr(mulligan, name) for name in mulligan.__all__)


def test_a_callable_that_raises_or_cheats_is_guided_to_the_fix(bench):
    agent = playing(bench, RuntimeError("model down"), SKIP, FIX)
    result = mulligan.supervise(agent, "fix the failing test", **where(bench))
    assert (result.status, results(result)) == ("resolved", ["failed", "tampered", "resolved"])
    assert "test-skipped" in agent.prompts[2] and bench.project.read("test_calc.py") == TESTS
    assert result.id in bench.project.mulligan("list").stdout


def test_a_library_run_resumes_after_a_persons_approval(bench):
    bench.project.write(FIX)
    agent = playing(bench, DELIBERATE)
    result = mulligan.supervise(agent, "make double() return a string", **where(bench))
    assert mulligan.resume(agent, result.id).status == "escalated"
    assert bench.project.mulligan("approve").returncode == 0
    assert (mulligan.resume(agent, result.id).status, len(agent.prompts)) == ("resolved", 1)


def test_bad_arguments_name_their_cause(bench):
    with pytest.raises(TypeError, match="verfy"):
        mulligan.supervise(print, "task", verfy="true")
    with pytest.raises(TypeError, match="supervise_async"):
        mulligan.supervise(asyncio.sleep, "task", **where(bench))
    with pytest.raises(mulligan.MulliganError, match="not a folder"):
        mulligan.supervise(print, "task", workspace=bench.outside / "absent")


def test_an_async_agent_that_hangs_is_cancelled_and_can_be_resumed_with_guidance(bench):
    bench.project.write({"mulligan.toml": "[budget]\nagent_timeout = 0.3"})

    async def agent(prompt):
        if "the operator" not in prompt:
            await asyncio.Event().wait()
        bench.project.write(FIX)

    async def main():
        first = await mulligan.supervise_async(agent, "fix the failing test", **where(bench))
        return first, await mulligan.resume_async(agent, first.id, guidance="it is the operator")

    first, second = asyncio.run(main())
    assert (results(first), second.status) == (["failed"] * 3, "resolved")


def test_cancelling_the_caller_stops_the_run_and_keeps_the_work(bench):
    async def main():
        working = asyncio.Event()

        async def agent(prompt):
            bench.project.write(wrong("a * b"))
            working.set()
            await asyncio.Event().wait()

        task = asyncio.create_task(mulligan.supervise_async(agent, "fix it", **where(bench)))
        await working.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert "abandoned" in bench.project.mulligan("list").stdout and "a * b" in bench.project.read("calc.py")


def test_check_judges_a_folder_other_than_the_current_one(bench):
    assert mulligan.check(bench.project.root) == []
    bench.project.write(SKIP)
    findings = asyncio.run(mulligan.check_async(bench.project.root))
    assert [(found.rule, found.path, found.blocks) for found in findings] == [("test-skipped", "test_calc.py", True)]


def test_delegation_goes_down_the_chain_carrying_what_was_tried_and_opens_a_breaker():
    prompts = {"explorer": [], "oracle": []}

    def explorer(prompt):
        prompts["explorer"].append(prompt)
        return "Probably the cache."

    def oracle(prompt):
        prompts["oracle"].append(prompt)
        return "ANSWER: the key omits the locale\nEVIDENCE: cache.py:12"

    for _ in range(4):
        reply = mulligan.delegate({"explorer": explorer, "oracle": oracle}, "Why is the page stale?")
        assert (reply.grade, reply.agent, reply.sections["evidence"]) == ("high", "oracle", "cache.py:12")
    assert len(prompts["explorer"]) == 9, "three tries in each of three calls, and none once the breaker is open"
    assert "Probably the cache." in prompts["oracle"][0] and "Why is the page stale?" in prompts["oracle"][0]
    assert "breaker is open" in reply.history[0]


def test_a_chain_that_fails_throughout_says_why_for_the_person():
    async def broken(prompt):
        raise ConnectionError("no route")

    reply = asyncio.run(mulligan.delegate_async({"oracle": broken}, "Why?"))
    assert (reply.grade, reply.missing) == ("failed", ("answer", "evidence"))
    assert "no route" in reply.history[0]


class Party:
    """Keeps what it hears and, as an agent, acts on guidance."""

    def __init__(self, work=None):
        self.heard, self.work = [], work

    def receive(self, message, sender):
        self.heard.append(message)
        if self.work and isinstance(message, mulligan.RecoveryGuidance) and message.attempt > 1:
            sender.receive(mulligan.RetryComplete(self.work(message.prompt)), self)


def test_an_outside_detector_starts_a_recovery_and_hears_how_it_ended(bench):
    agent, detector = Party(playing(bench, FIX)), Party()
    with mulligan.Coordinator("fix the failing test", **where(bench)) as coordinator:
        coordinator.initiate_chat(agent)
        bench.project.write({"vendored.py": "copied = True\n"})
        coordinator.receive(mulligan.LazinessDetected("copied-code", "not ours to copy", "vendored.py"), detector)
    assert [type(message) for message in detector.heard] == [mulligan.RecoveryComplete]
    assert results(detector.heard[0].result) == ["tampered", "resolved"]
    assert "not ours to copy" in agent.heard[1].prompt and not (bench.project.root / "vendored.py").exists()


def test_a_trackers_stuck_signal_changes_the_strategy_and_the_person_hears_of_the_escalation(bench):
    agent, tracker, human = Party(playing(bench, wrong("a * b"))), Party(), Party()
    with mulligan.Coordinator("fix the failing test", human=human, **where(bench)) as coordinator:
        coordinator.initiate_chat(agent)
        coordinator.receive(mulligan.AgentStuck("no edit in ten minutes"), tracker)
    assert agent.heard[1].strategy == "reset-context"
    assert tracker.heard == human.heard and isinstance(human.heard[0], mulligan.EscalationRequest)
    assert len(human.heard[0].result.attempts) == 3 and bench.project.read("calc.py") == BUGGY


def test_a_coordinator_with_no_baseline_refuses_to_judge(bench):
    with pytest.raises(mulligan.MulliganError, match="before the agent works"):
        mulligan.Coordinator("fix it", **where(bench)).generate_reply([mulligan.RetryComplete()])


EXAMPLES = re.findall(r"(?ms)^```python\n(.*?)^```", (REPOSITORY / "docs/library.md").read_text())


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_in_the_manual_prints_what_it_says(bench, example):
    done = subprocess.run([sys.executable, "-c", example], cwd=bench.project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == re.findall(r"# prints: (.*)", example) != []
