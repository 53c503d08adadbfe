"""`mulligan init`: from nothing to guarded."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from click.testing import CliRunner

from mulligan.cli import mulligan
from mulligan.cli._origin import Origin
from mulligan.config import load_policy
from mulligan.config.starter import UNKNOWN_ACTION, WORKFLOW_FILE, workflow_text
from mulligan.core.policy import Budget
from tests.support.project import Project
from tests.support.screen import Screen
from tests.support.scripted import CALC, FIX
from tests.support.tools import BIN, OUTER_ENVIRONMENT, REPOSITORY


@pytest.fixture
def init(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return lambda *flags: CliRunner().invoke(mulligan, ["init", *flags])


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Stand-ins for agents, which leave a mark if they are run."""

    def put(*names):
        for name in names:
            (tmp_path / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return put


def test_it_finds_the_agent_and_the_check_and_names_the_red_tests(project, init, on_path, tmp_path):
    on_path("codex")
    project.write(CALC).commit()
    done = init()
    policy = load_policy(project.root)
    assert (done.exit_code, policy.verify, policy.agent) == (0, ("python -m pytest",), "codex")
    assert re.search(r"(?s)1 failed; already red:.*test_add", done.stdout) and not (tmp_path / "ran").exists()
    assert re.search(r"# exclude_tests = .*test_add", project.read("mulligan.toml")) and not policy.exclude_tests


def test_without_a_terminal_it_only_says_how_to_add_the_rest(project, init, on_path):
    on_path("claude")
    project.write({"README.md": "x"}).commit()
    said = init().stdout
    assert "mulligan install claude" in said and "mulligan init --ci" in said
    assert project.git("status", "--short") == "?? mulligan.toml"


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("python -m unittest", "2 passed"),
        ("true", "reports no test"),
        ("no-such-runner --all", "no-such-runner is not on PATH"),
        ("echo 'no target named test'; exit 2", "no target named test\n"),
    ],
)
def test_it_says_what_came_of_trying_the_check(project, init, check, words):
    project.write({**CALC, **FIX})
    assert words in init("--verify", check).stdout
    assert load_policy(project.root).verify == (check,)


def test_on_a_terminal_it_asks_and_a_slow_check_can_be_skipped(project, on_path):
    on_path("claude", "gemini")
    project.write(CALC).commit()
    with Screen(project, ["init", "--verify", "sleep 200"]) as screen:
        for shown, keys in ("Ctrl-C", "\x03"), ("Claude Code", "\n"), ("Gemini CLI", "n\n"), ("workflow", "y\n"):
            screen.wait_for(shown)
            screen.press(keys)
        screen.wait_for("Next:")
    assert project.git("status", "--short").split()[1::2] == [".claude/", ".github/", "mulligan.toml"]
    assert project.mulligan("check").returncode == 0
    assert "deny a test skip" in project.mulligan("doctor").stdout


def test_flags_add_the_guards_to_a_project_that_has_a_config(project, init, on_path):
    on_path("claude", "codex")
    own = {"mulligan.toml": 'agent = "codex"\n', ".claude/settings.json": "{broken", WORKFLOW_FILE: "mine"}
    project.write(own).commit()
    done = init("--hooks", "--ci")
    assert done.exit_code == 0 and "not valid JSON" in done.stdout and "there already" in done.stdout
    assert project.git("status", "--short") == "?? .codex/"


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://github.com/acme/mulligan.git", "acme/mulligan@abc"),
        ("git@github.com:acme/mulligan", "acme/mulligan@abc"),
        ("https://me:secret@github.com/acme/mulligan/", "acme/mulligan@abc"),
        ("https://git.example.com/acme/mulligan", ""),
    ],
)
def test_the_workflow_names_the_commit_that_was_installed(url, action):
    assert Origin(url, "abc").action == action


def test_the_workflow_is_the_manuals():
    text = workflow_text(UNKNOWN_ACTION)
    assert yaml.safe_load(text)["jobs"] and text in (REPOSITORY / "docs/check.md").read_text()


def test_it_runs_through_uvx_from_a_git_url_and_says_that_the_copy_may_go(project, on_path, tmp_path):
    published = Project(tmp_path / "published")
    shutil.copytree(REPOSITORY / "src", published.root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    published.write({name: (REPOSITORY / name).read_bytes() for name in ("pyproject.toml", "README.md")}).commit()
    on_path("claude")
    project.write(CALC).commit()
    own = {name: os.environ[name] for name in ("PATH", "HOME")} | {"UV_CACHE_DIR": str(tmp_path / "cache")}
    uvx = [BIN / "uvx", "--python", BIN / "python", "--from", f"git+file://{published.root}"]
    command = [*uvx, "mulligan", "init", "--hooks", "--ci"]
    done = subprocess.run(command, cwd=project.root, env=OUTER_ENVIRONMENT | own, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "already red" in done.stdout and "uv tool install git+" in done.stdout
    assert f"replace {UNKNOWN_ACTION}" in done.stdout and "mulligan-hook" in project.read(".claude/settings.json")


def test_in_an_empty_folder_the_config_loads_and_so_does_every_key_that_it_suggests(project, init):
    assert "no test command was found" in init().stdout
    assert load_policy(project.root).verify == ()
    project.write({"mulligan.toml": re.sub(r"(?m)^# (\w+ = )", r"\1", project.read("mulligan.toml"))})
    policy = load_policy(project.root)
    assert policy.verify and policy.agent and policy.allow and policy.budget == Budget(max_cost=5)


@pytest.mark.parametrize(
    "config", [{"mulligan.toml": "not even TOML"}, {"pyproject.toml": '[tool.mulligan]\nagent = "codex"\n'}]
)
def test_init_neither_overwrites_nor_hides_a_config(project, config):
    done = project.write(config).mulligan("init")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert {path.name: path.read_text() for path in project.root.iterdir()} == config
