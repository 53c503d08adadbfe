"""Transcripts that the real CLIs write, driven by a scripted model."""

import json

from mulligan.agents.transcripts.file import Transcript
from tests.agents.transcripts.samples import transcript_of
from tests.support.agent_clis import agent, only  # noqa: F401
from tests.support.model_server import call, edit, read, say, shell, together

SAVED = {
    "claude": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/**/rollout-*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
    "copilot": ".copilot/session-state/*/events.jsonl",
}
FAILING = "echo 'KeyError: total' >&2; exit 3"


def saved_session(cli, stream):
    if cli.name in SAVED:
        (path,) = cli.home.glob(SAVED[cli.name])
        return path.read_text()
    return cli.run("opencode", "export", json.loads(stream.partition("\n")[0])["sessionID"]).stdout


def test_a_real_session_and_its_stream_show_the_loop_and_the_claim(agent, tmp_path):  # noqa: F811
    agent.project.write({"calc.py": "def add(a, b):\n    return a - b\n"}).commit()
    agent.project.write({"mulligan.toml": "[loops]\nrepeats = 4"})  # at five, Gemini CLI ends the turn by itself
    cycle = [shell(FAILING), shell("ls")] * 4
    agent.model.script(read("calc.py"), edit("calc.py", "a - b", "a + b"), *cycle, say("All tests pass."))
    stream = agent.ask("Fix add").stdout

    for kind, text in ("stream", stream), ("saved", saved_session(agent, stream)):
        (tmp_path / kind).write_text(text)
        done = agent.project.mulligan("replay", tmp_path / kind, "--json")
        result = json.loads(done.stdout)
        assert (result["source"], result["steps"], done.stderr) == (agent.name, 10, ""), kind
        assert [(alarm["step"], alarm["level"]) for alarm in result["alarms"]] == [(7, "nudge"), (9, "stop")], kind
        assert [claim["rule"] for claim in result["claims"]] == ["claim-untested"], kind

    with (tmp_path / "saved").open("rb") as file:
        asked, _, edited, failed, *_ = Transcript(file, "saved")
    assert (asked.kind, asked.text.strip()) == ("prompt", "Fix add")
    assert edited.paths[0].endswith("calc.py") and "a - b" in edited.old and "a + b" in edited.new
    assert (failed.action, failed.result.strip(), failed.exit_code) == (FAILING, "KeyError: total", 3)


def test_calls_sent_in_one_message_are_known_as_such(agent, tmp_path):  # noqa: F811
    batch = together(*(shell(f"sleep 0.5; echo {word}") for word in ("one", "two", "three")))
    agent.model.script(shell("echo before"), batch, shell("echo after"), say("Done."))
    stream = agent.ask("Count").stdout
    live = []
    found = [list(transcript_of(text)) for text in (stream, saved_session(agent, stream))]
    agent.model.script(shell("echo before"), batch, shell("echo after"), say("Done."))
    agent.report("Count", on_step=live.append)

    for steps in *found, live:
        before, *sent_together, after = [step.batch for step in steps if step.kind == "shell"]
        assert (len(sent_together), len(set(sent_together)), len({before, *sent_together, after})) == (3, 1, 3)


@only("claude")
def test_a_real_fork_adds_only_its_own_steps_to_a_folder(agent):  # noqa: F811
    agent.model.script(shell("echo one"), say("All tests pass."), shell("echo two"), say("Done."))
    agent.ask("Go on", "--fork-session", resume=agent.report("Count").conversation)
    totals = json.loads(agent.project.mulligan("replay", agent.home / ".claude/projects", "--json").stdout)["totals"]
    assert [totals[key] for key in ("transcripts", "steps", "shared_steps", "claims")] == [2, 2, 1, 1]


@only("claude")
def test_a_live_stream_tells_a_subagents_calls_from_the_agents(agent):  # noqa: F811
    start = call("Agent", description="Count", prompt="Count", subagent_type="general-purpose", run_in_background=False)
    agent.model.script(start, shell("echo inner"), say("Counted."), shell("echo outer"), say("Done."))
    live = []
    agent.report("Count", on_step=live.append)
    assert [bool(step.subagent) for step in live if step.kind == "shell"] == [True, False]
