import os
import time

from mulligan.journal.breakers import Breaker
from mulligan.journal.runs import Journal
from tests.batch.backlog import priced_agent
from tests.support.scripted import CHECK, FIX


def test_the_spend_cap_is_for_all_tasks_together_and_can_be_raised(backlog, tmp_path):
    env = os.environ | priced_agent(tmp_path, 3.0)
    backlog.top |= {"max_cost": 5, "agent": "claude"}
    first = backlog.add("a").add("b").add("c").run("-j", 1, env=env)
    assert list(first.statuses.values()) == ["resolved", "resolved", "blocked"], first
    assert "spend cap of $5" in first["c"].reason and first["c"].attempts == []
    allowed = [float(line.split("--max-budget-usd")[1].split()[0]) for line in (tmp_path / "calls").open()]
    assert allowed == [5, 2]
    assert backlog.run(env=env).code == 4 and backlog.run("--max-cost", 20, env=env).code == 0


def test_an_agent_that_crashes_on_every_task_is_not_called_for_them_all(backlog):
    crashes = backlog.bench.script("exit 1")
    for name in "abcd":
        backlog.add(name, agent_cmd=crashes.cmd)
    done = backlog.run("-j", 1)
    assert (done.code, crashes.calls) == (4, 4) and "breaker" in done["d"].reason, done


def test_an_agent_that_crashes_on_one_task_is_still_called_for_the_next(backlog):
    agent = backlog.bench.script(['[ "$MULLIGAN_TASK" = good ] || exit 1', FIX])
    done = backlog.add("bad", agent_cmd=agent.cmd).add("good", agent_cmd=agent.cmd).run("-j", 1)
    assert done.statuses == {"bad": "escalated", "good": "resolved"}, done


def test_a_rate_limit_that_one_task_met_keeps_the_others_from_calling(backlog):
    backlog.project.write({"mulligan.toml": '[budget]\nprovider_wait = "1m"\n'})
    agent = backlog.bench.script("echo 'Rate limit reached for requests. Please try again in 2h'; exit 1")
    done = backlog.add("a", agent_cmd=agent.cmd).add("b", agent_cmd=agent.cmd).run("-j", 1)
    assert (done.code, agent.calls) == (4, 1) and "another task" in done["b"].reason, done


def test_a_call_that_began_before_a_rate_limit_does_not_lift_it(tmp_path):
    def breaker():
        return Breaker(Journal(tmp_path), "agent", 60)

    earlier, until = breaker(), time.time() + 100
    breaker().hold(until)
    earlier.record(True, time.time())
    assert breaker().held_until() == until
    breaker().record(True, time.time())
    assert breaker().held_until() == 0


def test_a_later_task_hears_how_an_earlier_one_fixed_the_same_failure(backlog):
    done = backlog.add("a", FIX, verify=CHECK).add("b", FIX, verify=CHECK).run("-j", 1)
    assert done.code == 0, done
    assert "a + b" in backlog.agents["b"].prompt(1) and "a + b" not in backlog.agents["a"].prompt(1)
