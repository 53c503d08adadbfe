"""`install`, `uninstall` and `doctor`, on settings as people save them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan import jsonc
from mulligan.hook.agents import NAMES, agent_named, entries
from tests.hook.talk import SKIP, Talk
from tests.support.tools import BIN

THEIRS = {"model": "caf\u00e9", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say // done"}]}]}}
COMMENTED = '{\n\t// mine\n\t"ui": {"theme": "dark"} /* and */ // more\n}\n'
claude = agent_named("claude")


def files_of(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.mark.parametrize("name", NAMES)
def test_installing_twice_changes_nothing_and_uninstalling_leaves_no_trace(project, name):
    file = agent_named(name).settings_file(project.root)
    assert "now in" in project.mulligan("install", name).stdout
    first = file.read_bytes()
    assert "already" in project.mulligan("install", name).stdout and file.read_bytes() == first
    assert not list(Path.home().glob(".*")), "trust is the user's to give"
    assert project.mulligan("uninstall", name).returncode == 0 and files_of(project.root) == {}


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(THEIRS).encode(),
        b"\xef\xbb\xbf" + json.dumps(THEIRS, indent=4).replace("\n", "\r\n").encode(),
        json.dumps(THEIRS, indent=1, ensure_ascii=False).encode("utf-16"),
    ],
)
def test_other_settings_are_kept_and_come_back_byte_for_byte(project, saved):
    file = project.write({"elsewhere.json": saved}).root / ".claude/settings.json"
    file.parent.mkdir()
    file.symlink_to("../elsewhere.json")
    file.chmod(0o600)
    project.mulligan("install", "claude")
    merged = json.loads(file.read_text())
    assert merged["model"] == THEIRS["model"] and merged["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert len(list(entries.places(merged))) == 5 and file.is_symlink() and file.stat().st_mode & 0o777 == 0o600
    project.mulligan("uninstall", "claude")
    assert file.read_bytes() == saved


def test_comments_and_later_edits_survive_and_a_cli_that_cannot_read_them_is_named(project):
    project.write({".gemini/settings.json": COMMENTED.encode(), ".claude/settings.json": COMMENTED.encode()})
    assert "cannot read" in project.mulligan("install", "claude").stdout
    said = project.mulligan("install", "gemini").stdout
    assert "cannot read" not in said and "trust" in said
    project.write({".gemini/settings.json": project.read(".gemini/settings.json").replace("dark", "light").encode()})
    project.mulligan("uninstall", "gemini")
    assert project.read(".gemini/settings.json") == COMMENTED.replace("dark", "light")


@pytest.mark.parametrize(
    ("saved", "why"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3"),
        ("[]", "not a JSON object"),
        ('{"hooks": []}', "`hooks`"),
        ("[" * 9999, "nested"),
    ],
    ids=range(4),
)
def test_settings_that_cannot_be_read_are_left_alone(project, saved, why):
    done = project.write({".claude/settings.json": saved.encode()}).mulligan("install", "claude")
    assert done.returncode == 2 and why in done.stderr and len(done.stderr.splitlines()) == 1
    assert project.read(".claude/settings.json") == saved


_TEXT = st.text('ab/*"\\,:{}[] \u00e9', max_size=5)
_VALUES = st.recursive(
    _TEXT | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner), max_leaves=6
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.dictionaries(_TEXT, _VALUES), st.booleans(), st.sampled_from([None, 0, 3, "\t"]), st.randoms())
def test_any_settings_mean_the_same_after_a_round_trip(document, with_hooks, indent, random):
    document |= THEIRS if with_hooks else {}
    lines = json.dumps(document, indent=indent).split("\n")
    text = "\n".join(line + random.choice(["", "", ' // "a",}', " /* ] */"]) for line in lines)
    installed = claude.installed(text, "/a path/mulligan-hook")
    assert claude.installed(installed, "/a path/mulligan-hook") == installed
    moved = claude.installed(installed, "/another/mulligan-hook")
    assert len(list(entries.places(jsonc.loads(moved)))) == 5 and "/a path" not in moved
    back = claude.uninstalled(moved)
    assert jsonc.loads(back) == document


def test_committed_settings_work_for_a_teammate_whose_mulligan_is_elsewhere_missing_or_broken(calc, tmp_path):
    broken = tmp_path / "mulligan-hook"
    broken.write_text("#!/bin/sh\nexit 2\n")
    broken.chmod(0o755)
    edit = {"file_path": SKIP[0], "old_string": SKIP[1], "new_string": SKIP[2]}
    payload = {**Talk(calc).fields, "hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit}

    def hook(program, kind, path):
        command = [shutil.which("sh"), "-c", entries.command(str(program), "claude", kind)]
        env = {**os.environ, "PATH": str(path)}
        return subprocess.run(command, input=json.dumps(payload), env=env, capture_output=True, text=True, check=True)

    assert "test-skipped" in hook("/gone/mulligan-hook", "before", os.environ["PATH"]).stdout
    assert hook(broken, "before", "/gone").stdout == ""
    for kind in ("prompt", "stop"):
        assert "guard is off" in json.loads(hook(broken, kind, "/gone").stdout)["systemMessage"]


def test_doctor_names_what_keeps_the_hooks_or_the_checks_from_working(calc):
    calc.mulligan("install", "claude")
    well = calc.mulligan("doctor")
    assert well.returncode == 0 and "have not fired" in well.stdout
    assert {"snapshot", "restore", "verifier", "journal"} < {line.split()[0] for line in well.stdout.splitlines()}

    teammates = calc.read(".claude/settings.json").replace(str(BIN), "/their/bin")
    assert calc.write({".claude/settings.json": teammates}).mulligan("doctor").returncode == 0

    calc.write({".claude/settings.json": teammates.replace('"Stop"', '"Other"'), "mulligan.toml": 'verify = "absent"'})
    ill = calc.write({".claude/settings.local.json": '{"disableAllHooks": true}'}).mulligan("doctor")
    assert ill.returncode == 4
    assert all(words in ill.stdout for words in ("disableAllHooks", "has been edited", "`absent` cannot start"))

    Path(os.environ["MULLIGAN_HOME"], "journal.db").write_bytes(b"rubbish" * 1000)
    halted = calc.mulligan("doctor")
    assert halted.returncode == 5 and "SINGLE_MECHANISM_FAILED" in halted.stdout


def test_doctor_does_not_vouch_for_state_commands_that_it_has_not_run(calc):
    done = calc.write({"mulligan.toml": '[state]\nsave = "true"\nrestore = "touch restored; false"\n'}).mulligan(
        "doctor"
    )
    assert "commands are not tried" in done.stdout
    assert not (calc.root / "restored").exists()
