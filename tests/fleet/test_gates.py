import json
import os

from tests.batch.backlog import NEW_RULE, NEW_RULE_TASK, priced_agent, wait_for
from tests.support.project import Project
from tests.support.scripted import CALC, FIX, wrong


def test_the_same_commands_reach_a_run_on_the_fleet(backlog, cluster, tmp_path):
    mulligan = backlog.project.mulligan
    backlog.add("guided", wrong("b - a"), FIX, max_attempts=1).add("rejected", NEW_RULE, **NEW_RULE_TASK)
    backlog.add("stopped", f"touch {tmp_path}/working; sleep 300")
    cluster.hire()
    process = backlog.start()
    wait_for((tmp_path / "working").exists)
    listed = json.loads(mulligan("list", "--all", "--json").stdout)["runs"]
    working = next(run["id"] for run in listed if "trees/stopped" in run["workspace"])
    assert len(json.loads(mulligan("show", working, "--json").stdout)["attempts"]) == 1  # which only the fleet knows
    assert "abandoned" in mulligan("stop", working).stdout
    first = backlog.finish(process)
    assert (first.code, list(first.statuses.values())) == (6, ["escalated", "escalated", "abandoned"]), first

    refused = mulligan("approve", first["guided"].id)
    assert refused.returncode == 2 and "no change that waits for approval" in refused.stderr
    refused = mulligan("resume", first["guided"].id, "--senior")
    assert refused.returncode == 2 and "no senior agent" in refused.stderr
    assert mulligan("resume", first["guided"].id, "--guidance", "try a plus sign").returncode == 0
    assert "try a plus sign" in backlog.agents["guided"].prompt(2)
    assert backlog.changes("mulligan/guided") == ["M calc.py"]
    history = cluster.server.ask(first["guided"].id, lambda handle: handle.fetch_history())
    assert not any(b"plus sign" in event.SerializeToString() for event in history.events)
    assert "+        self.assertEqual(double(4), 12)" in mulligan("report", first["rejected"].id).stdout
    assert mulligan("reject", first["rejected"].id).returncode == 0

    # From a machine that has never seen the batch, nothing is done again.
    elsewhere = backlog.run(env=os.environ | {"MULLIGAN_HOME": str(tmp_path / "elsewhere")})
    assert list(elsewhere.statuses.values()) == ["resolved", "abandoned", "abandoned"], elsewhere
    assert elsewhere["guided"].branch == "mulligan/guided"
    assert [agent.calls for agent in backlog.agents.values()] == [2, 1, 1]


def test_a_change_that_awaits_approval_outlives_its_worker(backlog, cluster):
    backlog.project.write({f"app/{name}": text for name, text in CALC.items()}).commit()
    backlog.project = Project(backlog.project.root / "app")
    first = cluster.hire("--patience", "3s")
    asked = backlog.add("asks", NEW_RULE, **NEW_RULE_TASK).run()["asks"]
    first.kill()
    second = cluster.hire()
    assert backlog.project.mulligan("approve", asked.id).returncode == 0
    done = backlog.run()
    assert (done.code, backlog.agents["asks"].calls) == (0, 1) and "taking the run over" in second.log, done
    assert backlog.changes("mulligan/asks") == ["M app/calc.py", "M app/test_calc.py"]


def test_a_gate_that_nobody_answers_is_abandoned_by_the_servers_timer(backlog, cluster):
    backlog.project.write({"mulligan.toml": "[budget]\ngate_timeout = 3\n"})
    cluster.hire()
    run = backlog.add("a", wrong("b - a"), max_attempts=1).run()["a"].id
    assert cluster.server.ask(run, lambda handle: handle.result()) == "abandoned"
    assert "nobody answered" in backlog.run()["a"].reason


def test_the_spend_cap_holds_across_workers(backlog, cluster, tmp_path):
    backlog.top |= {"max_cost": 5, "agent": "claude"}
    priced = priced_agent(tmp_path, 6.0)
    first = cluster.hire(env=priced)
    assert backlog.add("a").run().code == 0
    first.process.terminate()
    first.process.wait()
    cluster.hire(env=priced)
    done = backlog.add("b").run()
    assert done.code == 4 and "spend cap of $5" in done["b"].reason, done
    assert backlog.run("--max-cost", 20).code == 0


def test_a_workflow_that_was_terminated_carries_on_from_its_last_step(backlog, cluster):
    cluster.hire()
    run = backlog.add("a", wrong("b - a"), FIX, max_attempts=1).run()["a"].id
    cluster.server.ask(run, lambda handle: handle.terminate())
    done = backlog.project.mulligan("resume", run, "--guidance", "again")
    assert (done.returncode, backlog.agents["a"].calls) == (0, 2), done.stderr


def test_without_a_remote_nothing_starts(backlog):
    backlog.project.git("remote", "remove", "origin")
    done = backlog.project.mulligan("batch", backlog.add("a", FIX).write(), *backlog.flags)
    assert done.returncode == 2 and "none named 'origin'" in done.stderr
