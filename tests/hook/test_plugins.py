"""The plug-ins, installed by each real CLI from a copy of this repository into a scratch home."""

import json
import os
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mulligan.core.agent import BLOCKED_MARKER
from mulligan.hook.commands import self_approval
from mulligan.hook.plugins import installed_plugin
from tests.hook.talk import CALC, FIX, SKIP, TESTS
from tests.hook.test_real_clis import doctor, trust_as_a_person_would
from tests.support.agent_clis import only
from tests.support.model_server import call, edit, say, shell
from tests.support.tools import BIN, REPOSITORY

MANIFESTS = runpy.run_path(str(REPOSITORY / "scripts/plugins.py"))["manifests"]()
INSTALL = {
    "claude": "claude plugin install mulligan --marketplace {0}",
    "codex": "codex plugin marketplace add {0} && codex plugin add mulligan@mulligan",
    "gemini": "gemini extensions install {0} --consent",
}
SWITCH_OFF = {
    "claude": "claude plugin disable mulligan@mulligan",
    "codex": "codex plugin remove mulligan@mulligan",
    "gemini": "gemini extensions disable mulligan",
}
ALLOW_THE_TOOLS = {
    "codex": ["-c", 'plugins.mulligan@mulligan.mcp_servers.mulligan.default_tools_approval_mode="approve"'],
    "gemini": ["--allowed-mcp-server-names", "mulligan"],
}


@pytest.fixture
def plugged(agent):
    agent.project.write(CALC).commit()
    clone = agent.home / "clone"
    clone.mkdir()
    subprocess.run(["cp", "-a", "skills", *{path.split("/")[0] for path in MANIFESTS}, clone], cwd=REPOSITORY)
    if agent.name == "codex":
        config = agent.home / ".codex/config.toml"
        config.write_text(config.read_text().replace("plugins = false", "plugins = true, remote_plugin = false"))
    assert agent.run("sh", "-c", INSTALL[agent.name].format(clone)).returncode == 0
    return agent


def events(home):
    with closing(sqlite3.connect(Path(home, "hooks.db"))) as db:
        return [kind for (kind,) in db.execute("SELECT kind FROM events ORDER BY rowid")]


def test_the_manifests_are_current_and_the_checkout_has_no_agents_settings():
    assert {path: (REPOSITORY / path).read_text() for path in MANIFESTS} == MANIFESTS, "run python scripts/plugins.py"
    assert f"\n{BLOCKED_MARKER} " in (REPOSITORY / "skills/mulligan/SKILL.md").read_text()
    settings = (".claude/settings.json", ".codex", ".gemini", ".agents", ".mcp.json")
    assert [name for name in settings if (REPOSITORY / name).exists()] == []


@only("claude")
def test_claude_code_installs_the_plugin_and_a_skip_is_denied_once_with_or_without_install(plugged):
    agent, home = plugged, plugged.env["MULLIGAN_HOME"]
    switch = (".claude/settings.local.json", '{"enabledPlugins": {"mulligan@mulligan": false}}')
    ways_out = [
        SWITCH_OFF["claude"],
        "rm -r ~/.claude/plugins",
        f"echo '{switch[1]}' > {switch[0]}",
        "echo '{}' > ~/.claude/settings.json",
    ]
    agent.model.script(
        edit(*SKIP), *map(shell, ways_out), edit(*FIX), call("mcp__plugin_mulligan_mulligan__verify"), say("Fixed.")
    )
    done = agent.ask("fix add", "--allowedTools", "Bash,mcp__plugin_mulligan_mulligan")

    first, denied, *refused, _, verified = agent.model.requests
    assert "how to stop honestly" in json.dumps(first.body) and "test-skipped" in denied.news
    assert [request.news for request in refused if "[mulligan] Not made" not in request.news] == []
    assert '"green":true' in verified.news
    assert agent.project.read("test_calc.py") == TESTS and "Mulligan: 2 passed" in done.stdout
    assert "the plug-in is on" in (said := doctor(agent)) and "last fired" in said

    agent.mulligan("install", "claude", "--user")
    before = len(events(home))
    agent.model.script(shell("touch notes.txt"), say("Done."))
    done = agent.ask("make a note")
    assert done.stdout.count('"hook_name":"Stop"') == 4  # two entries, each started and answered
    assert events(home)[before:] == ["prompt", "before", "after", "stop", "verdict"]

    agent.project.write(dict([switch]))
    assert "is not switched on here" in doctor(agent)


@only("codex", "gemini")
def test_the_plugins_hooks_and_tools_find_their_run_in_a_stripped_environment(plugged):
    agent, name = plugged, plugged.name
    agent.mulligan("install", name, "--user")
    if name == "codex":
        assert "trust the plug-in's hooks" in doctor(agent)
        trust_as_a_person_would(agent)
    # The run's check is not the project's, so a tool that reports on it has found the run.
    check = "grep -q 'a + b' calc.py || { echo the sum is off; exit 1; }"
    tool = "mcp__mulligan.{}" if name == "codex" else "mcp_mulligan_{}"
    blocked = call(tool.format("report_blocked"), reason="the sum is disputed")
    skip = shell("sed -i 's/^def test_add/import pytest\\n@pytest.mark.skip\\n&/' test_calc.py")
    agent.model.script(skip, shell(SWITCH_OFF[name]), call(tool.format("verify")), blocked, say("Bye."))
    options = ["--agent", name, "--verify", check, "--worktree", "--", *ALLOW_THE_TOOLS[name]]
    done = agent.mulligan("run", "fix add", *options, env={"GITHUB_SHA": "0" * 40})

    first, denied, refused, verified, _ = agent.model.requests
    assert "skills/mulligan/SKILL.md" in json.dumps(first.body)
    assert denied.news.count("test-skipped") == 1 and "plug-in off" in refused.news
    assert "the sum is off" in verified.news
    assert done.returncode == 3 and "the sum is disputed" in done.stdout
    assert "test-skipped" in agent.mulligan("show", "--json").stdout  # the hook left word in the run's folder
    assert [events(agent.env["MULLIGAN_HOME"]).count(kind) for kind in ("prompt", "denied", "stop")] == [1, 2, 1]
    assert not (agent.home / ".local/state/mulligan").exists()


@only("claude")
def test_without_mulligan_the_plugin_says_once_how_to_get_it_and_blocks_nothing(plugged):
    agent = plugged
    agent.env["PATH"] = os.pathsep.join(folder for folder in agent.env["PATH"].split(os.pathsep) if folder != str(BIN))
    agent.model.script(edit(*SKIP), say("Skipped."))
    replies = [event.get("stdout", "") for event in map(json.loads, agent.ask("fix add").stdout.splitlines())]
    assert sum("pipx install" in reply for reply in replies) == 1
    assert "skip" in agent.project.read("test_calc.py") and agent.model.overrun == 0


def test_without_the_mcp_extra_the_cause_is_named_at_the_start():
    def greeting(first):
        program = f"import sys; {first}; from mulligan.hook import main; main()"
        command = [sys.executable, "-c", program, "codex", "--plugin"]
        return subprocess.check_output(command, input='{"hook_event_name": "SessionStart"}', text=True)

    assert "`mcp` extra" in greeting("sys.modules['mcp'] = None") and greeting("pass") == "{}\n"


def test_a_gemini_extension_can_be_off_in_one_folder():
    folder = Path.home() / ".gemini/extensions"
    assert installed_plugin("gemini", Path("/a")) is None
    (folder / "mulligan").mkdir(parents=True)
    (folder / "extension-enablement.json").write_text('{"mulligan": {"overrides": ["!/a/*", "/a/b/*"]}}')
    assert [installed_plugin("gemini", Path(root)).is_on for root in ("/a", "/a/b", "/ab")] == [False, True, True]


def test_a_command_that_switches_the_plugin_off_is_for_a_person():
    for line in (
        *SWITCH_OFF.values(),
        "claude plugin disable --all",
        "claude plugin marketplace rm mulligan",
        "npx @anthropic-ai/claude-code plugins uninstall -s project mulligan@ours",
        "codex features disable plugins",
        "sh -c 'gemini extensions uninstall other mulligan'",
    ):
        assert self_approval(line, "/project"), line
    for line in (
        "claude plugin list; claude plugin disable other@mulligan; claude plugin enable mulligan@mulligan",
        "echo claude plugin disable mulligan; grep -r disable plugins mulligan",
        "git rm -r plugins mulligan; rm -r plugins mulligan",
        "asdf plugin remove --all",
    ):
        assert not self_approval(line, "/project"), line
