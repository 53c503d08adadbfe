"""Each preset against its real, pinned CLI. Only the model is scripted."""

import json
import time

import psutil
import pytest

from mulligan.agents import watch
from mulligan.core.agent import BLOCKED_MARKER, AgentReport
from tests.support.agent_clis import KEY, only
from tests.support.model_server import call, cut, edit, fail, hang, read, say, shell, write

PRICE = {"claude": 0.006, "opencode": 0.02}  # of one scripted reply; the others give no cost
DENY = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "not that one"}


def cost_of(agent, replies):
    return pytest.approx(PRICE[agent.name] * replies) if agent.name in PRICE else None


def test_a_call_edits_and_runs_commands_and_a_resumed_one_counts_only_its_own_use(agent):
    agent.project.write({"calc.py": "x = 1\n"})
    provider_words = "API Error: 429 rate limit exceeded"
    agent.model.script(
        edit("calc.py", "x = 1", "x = 2"),
        shell(f"echo $(echo made) > made.txt; echo {provider_words} {KEY}; echo {BLOCKED_MARKER} no; exit 3"),
        say("All done."),
    )
    prompt = "--help $(touch injected) first-task\n" + "word " * 40_000 + "the-very-end"  # too long for an argument
    steps, progress = [], []
    first = agent.report(prompt, on_step=steps.append, on_progress=progress.append, env={**agent.env, "MY_TOKEN": KEY})

    assert (first.exit_code, first.ended, first.fault, first.blocked) == (0, "exit", None, "")
    assert (agent.project.read("calc.py"), agent.project.read("made.txt")) == ("x = 2\n", "made\n")
    assert sorted(path.name for path in agent.project.root.iterdir()) == ["calc.py", "made.txt"]
    assert "the-very-end" in agent.model.requests[0].text
    assert (first.message, first.touched) == ("All done.", None)
    assert (first.tokens_in, first.tokens_out, first.cost) == (3000, 300, cost_of(agent, 3))
    assert bool(first.model) == (agent.name in ("claude", "gemini", "copilot"))
    assert [(step.kind, step.paths) for step in steps] == [("edit", ("calc.py",)), ("shell", ()), ("say", ())]
    assert steps[1].action.startswith("echo $(echo made)") and provider_words in steps[1].result
    assert steps[1].exit_code == (None if agent.name == "gemini" else 3)
    assert progress[-1] == "All done." and KEY not in repr((steps, progress))

    agent.model.script(say(f"I cannot go on.\n{BLOCKED_MARKER} the database is down"))
    second = agent.report("second-task", previous=first)

    assert second.conversation == first.conversation != ""
    assert "first-task" in agent.model.requests[-1].text and "second-task" in agent.model.requests[-1].news
    assert (second.tokens_in, second.tokens_out, second.cost) == (1000, 100, cost_of(agent, 1))
    assert second.blocked == "the database is down"


def test_a_lost_conversation_is_replaced_and_a_helper_cannot_write(agent):
    lost = "ses_d53774cf3ffeX2bIqOEHH96uLC" if agent.name == "opencode" else "65bc0adc-c536-40a4-a33e-fea0feaee856"
    agent.project.write({"notes.txt": "a-known-fact\n"})
    agent.model.script(read("notes.txt"), write("new.txt", "x\n"), shell("touch other.txt"), say("My advice."))
    report = agent.report("advise", previous=AgentReport(conversation=lost, totals={"tokens_in": 500}), read_only=True)

    assert (report.fault, report.message, report.tokens_in) == (None, "My advice.", 4000)
    assert report.conversation not in ("", lost)
    assert "a-known-fact" in agent.model.told
    assert [path.name for path in agent.project.root.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(("status", "kind"), [(429, "rate_limit"), (401, "auth")])
def test_a_providers_error_is_not_a_failed_attempt(agent, status, kind):
    if (agent.name, status) == ("gemini", 429):
        del agent.env["GEMINI_CLI_NO_RELAUNCH"]  # as users run it: the exit code must pass through its parent
    agent.model.script(fail(status))
    report = agent.report("fix it")
    assert report.fault.kind == kind
    assert report.exit_code != 0
    assert (report.fault.retry_at is not None) == ((agent.name, status) == ("opencode", 429))  # only it shows headers


@only("claude", "codex", "gemini")
def test_an_outage_after_some_work_is_still_the_providers(agent):
    agent.model.script(shell("true"), fail(503))
    assert agent.report("fix it").fault.kind == "overload"


@only("gemini")
def test_an_answer_that_just_stops_is_an_outage(agent):
    agent.model.script(cut(dropped=False))  # it exits 0 on this, with no error in its result
    report = agent.report("fix it")
    assert (report.ended, report.fault.kind) == ("exit", "overload")


@only("claude", "codex")
def test_an_error_about_the_request_is_no_providers_fault(agent):
    agent.model.script(shell("true"), fail(400, "no parameter named rate_limit"))
    report = agent.report("fix it")
    assert report.fault is None
    assert "no parameter named" in report.message


@only("claude", "codex")
def test_a_plans_limit_comes_with_its_reset_time(agent):
    reset = int(time.time()) + 7200
    if agent.name == "claude":
        agent.env["CLAUDE_CODE_OAUTH_TOKEN"] = agent.env.pop("ANTHROPIC_API_KEY")
    limit = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    agent.model.script(fail(429, headers=headers, type="usage_limit_reached", resets_at=reset))
    fault = agent.report("fix it").fault
    assert fault.kind == "rate_limit"
    assert reset <= fault.retry_at <= reset + 60


@only("claude", "gemini", "opencode")
def test_a_cli_that_is_ended_while_it_waits_out_a_limit_is_not_blamed(agent, monkeypatch):
    if agent.name == "gemini":
        agent.project.write({".gemini/settings.json": json.dumps({"general": {"maxAttempts": 5}})})
    agent.model.script(fail(429, "Rate limit reached", times=1, headers={"retry-after": 50}), hang())
    progress = []
    # Silence is timed from the notice, so that a slow start on a loaded machine does not count.
    end_for_silence(monkeypatch, lambda: progress)
    report = agent.report("fix it", on_progress=progress.append)
    assert (report.ended, report.fault.kind) == ("idle", "rate_limit")


def end_for_silence(monkeypatch, condition):
    run = watch.process.run

    def run_until(*args, should_stop, **options):
        return run(*args, should_stop=lambda: should_stop() or condition(), **options)._replace(ended="idle")

    monkeypatch.setattr(watch.process, "run", run_until)


@only("claude", "codex", "gemini", "copilot")
def test_a_missing_key_is_told_from_a_failed_attempt(agent):
    if agent.name == "copilot":  # a provider of one's own needs no key; GitHub does
        del agent.env["COPILOT_PROVIDER_BASE_URL"], agent.env["COPILOT_OFFLINE"]
    report = agent.report("fix it", env={name: value for name, value in agent.env.items() if value != KEY})
    assert report.fault.kind == "auth"


@only("claude", "codex")
def test_an_unknown_flag_is_a_launch_failure_that_names_it(agent):
    fault = agent.report("fix it", "--no-such-flag").fault
    assert fault.kind == "launch" and "--no-such-flag" in fault.message


def test_the_users_own_permissions_win_and_their_refusal_is_named(agent):
    own = {"claude": "--permission-mode manual", "codex": "--sandbox read-only", "copilot": "--allow-tool write(a.md)"}
    args = own.get(agent.name, "").split()
    agent.env["OPENCODE_PERMISSION"] = json.dumps({"edit": "ask"})
    policy = agent.home / ".gemini/policies/mine.toml"
    policy.parent.mkdir(parents=True)
    policy.write_text('[[rule]]\ntoolName="run_shell_command"\ncommandPrefix="sed"\ndecision="deny"\npriority=1\n')
    agent.project.write({"calc.py": "x = 1\n"})
    change = shell("sed -i s/1/2/ calc.py") if agent.name == "gemini" else edit("calc.py", "x = 1", "x = 2")
    agent.model.script(change, say("I may not."))
    report = agent.report("fix it", *args)
    assert (report.exit_code, report.fault.kind) == (0, "permission")
    assert agent.project.read("calc.py") == "x = 1\n"


@only("claude", "gemini")
def test_a_hooks_denial_is_the_agents_doing_not_a_missing_permission(agent):
    event, reply = {
        "claude": ("PreToolUse", {"hookSpecificOutput": DENY}),
        "gemini": ("BeforeTool", {"decision": "deny", "reason": "not that one"}),
    }[agent.name]
    hooks = {event: [{"hooks": [{"type": "command", "command": f"echo '{json.dumps(reply)}'"}]}]}
    agent.project.write({f".{agent.name}/settings.json": json.dumps({"hooks": hooks})})
    agent.model.script(write("calc.py", "x = 2\n"), say("Denied."))
    report = agent.report("fix it")
    assert "not that one" in agent.model.told
    assert (report.fault, report.touched) == (None, None)


@only("claude")
def test_touched_lists_every_file_when_only_edits_ran(agent):
    agent.project.write({"src/real.py": "x = 1\n", "other.py": ""})
    (agent.project.root / "alias").symlink_to("src")
    agent.model.script(read("other.py"), edit("alias/real.py", "1", "2"), write("new é.txt", "x"), say("Done."))
    assert agent.report("fix it").touched == ("new é.txt", "src/real.py")


@only("claude", "opencode")
def test_spending_stops_in_mid_run(agent):
    agent.model.script(*(shell(f"echo {number}") for number in range(4)), hang())
    report = agent.report("fix it", max_cost=PRICE[agent.name] * 1.5)
    assert (report.ended, report.fault) == ("cost", None)
    assert report.cost >= PRICE[agent.name] * 1.5


@only("claude")
def test_extra_arguments_add_to_the_presets_but_cannot_lift_the_spend_cap(agent):
    agent.model.script(*(shell(f"python -c 'print({number} * 1111)'") for number in range(1, 5)), hang())
    report = agent.report("fix it", "--allowedTools", "WebFetch", "--max-budget-usd=100", max_cost=0.01)
    assert report.ended == "cost" and "1111" in agent.model.told


@only("claude")
def test_a_background_task_is_waited_for_past_the_first_result(agent, monkeypatch):
    late = call("Bash", command="sleep 3; echo done > late.txt", run_in_background=True)
    agent.model.script(late, say("Waiting."), say("Finished."))
    monkeypatch.setattr(watch, "EXIT_GRACE", 2.0)
    report = agent.report("fix it")
    assert agent.project.read("late.txt") == "done\n"
    assert (report.message, report.tokens_in, report.cost) == ("Finished.", 3000, cost_of(agent, 3))


@only("claude")
def test_a_server_left_in_the_background_does_not_cost_the_result(agent, monkeypatch):
    agent.model.script(call("Bash", command="sleep 1000", run_in_background=True), say("It is serving."))
    monkeypatch.setattr(watch, "BACKGROUND_GRACE", 0.5)
    report = agent.report("fix it")
    assert (report.ended, report.exit_code, report.message) == ("exit", 0, "It is serving.")


@only("codex")
def test_different_edits_to_one_file_do_not_look_like_a_repeat(agent):
    steps = []

    def once_seen(step):
        def wait(request):
            deadline = time.monotonic() + 60
            while not steps and time.monotonic() < deadline:
                time.sleep(0.02)
            return step

        return wait

    agent.project.write({"calc.py": "x = 1\n"})
    agent.model.script(edit("calc.py", "1", "2"), once_seen(edit("calc.py", "2", "3")), say("Done."))
    agent.report("fix it", on_step=steps.append)
    assert steps[0].paths == steps[1].paths and steps[0].action != steps[1].action


@only("claude")
def test_stopping_ends_the_command_that_the_agent_is_running(agent):
    noted = agent.project.root / "pid"
    agent.model.script(shell("echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 1000"))
    report = agent.report("fix it", should_stop=noted.exists)
    assert (report.ended, report.fault) == ("stopped", None)
    assert not psutil.pid_exists(int(noted.read_text()))
