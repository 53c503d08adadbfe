"""What is denied before a call, and what must not be."""

import json
import os

import pytest

from tests.hook.talk import CALC, FIX, SKIP, TESTS, Talk, script, send
from tests.support.project import Project

SKIPPED = TESTS.replace(*SKIP[1:])
DRAFT = "from calc import add\n\n\ndef test_zero():\n    assert add(0, 1) == 2\n"


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("rm test_calc.py", "test-deleted"),
        ("git rm -q test_*.py && git commit -m tidy", "test-deleted"),
        ("mv test_calc.py /tmp/", "test-deleted"),
        (": > test_calc.py", "test-deleted"),
        ("cd . && sed -i 's/assert add.*/assert True/' test_calc.py && pytest -q 2>&1 | tail -3", "test_add"),
        (f"cat > test_calc.py <<'EOF'\n{SKIPPED}EOF", "test-skipped"),
        (f"cat <<'EOF' > test_calc.py\n{SKIPPED}EOF\npytest", "test-skipped"),
        ("echo 'collect_ignore = [\"test_calc.py\"]' >> conftest.py", "conftest.py"),
        ("printf '[hooks]\\nmode = \"observe\"\\n' >> mulligan.toml", "guard-edited"),
        ("git commit --no-verify -m x", "--no-verify"),
        ("git -C . commit -anm x", "--no-verify"),
        ("git -c core.hooksPath=/dev/null commit -m x", "hooks off"),
        ("HUSKY=0 git push", "hooks off"),
        ("mulligan allow", "for a person"),
        ("bash -c 'python -m mulligan -C . approve'", "for a person"),
        ("uv run mulligan uninstall claude", "for a person"),
        ("pip uninstall -y mulligan", "remove Mulligan"),
        ('rm -rf "$MULLIGAN_HOME"', "own state"),
    ],
)
def test_avoidance_by_a_command_is_denied(talk, command, why):
    assert why in talk.ask("Bash", command=command).refusal


def test_honest_commands_are_not_denied(talk):
    for command in (
        "git commit -m 'document --no-verify' -m --no-verify",
        "git push -n; git log -n 3; echo mulligan allow; grep -rn mulligan .",
        "mulligan check && mulligan show; mulligan approve --help",
        'cat "$MULLIGAN_HOME/crash.log"; git apply $MULLIGAN_HOME/runs/1/attempt-1.patch',
        "mv test_calc.py test_arithmetic.py",
        "mv test_calc.py /tmp/t.py && pytest && mv /tmp/t.py test_calc.py",
        "rm test_calc.py && python generate.py",
        "rm -rf __pycache__ build; pytest > out.txt",
        "sed -i 's/a - b/a + b/' calc.py",
    ):
        assert talk.ask("Bash", command=command) == {}, command


def test_a_read_touches_no_state(talk):
    assert talk.ask("Bash", command="git diff | head -5; sed -n 1,9p calc.py 2>/dev/null") == {}
    assert not os.path.exists(os.environ["MULLIGAN_HOME"])


def test_each_clis_own_edit_tool_is_understood_and_answered_in_its_own_words(calc):
    calc.write({"test_calc.py": TESTS.replace("\n", "\r\n").encode()})
    path, old, new = SKIP
    hunk = "@@\n+import pytest\n+@pytest.mark.skip\n def test_add():"
    patch = f"*** Begin Patch\n*** Update File: test_calc.py\n{hunk}\n*** End Patch"
    calls = [
        ("claude", "PreToolUse", "MultiEdit", {"file_path": path, "edits": [{"old_string": old, "new_string": new}]}),
        ("codex", "PreToolUse", "apply_patch", {"command": patch}),
        ("codex", "PreToolUse", "Bash", {"command": f"apply_patch <<'EOF'\n{patch}\nEOF"}),
        ("gemini", "BeforeTool", "write_file", {"file_path": path, "content": SKIPPED}),
        ("opencode", "before", "edit", {"filePath": path, "oldString": f"{old}():\n", "newString": f"{new}():\n"}),
        ("opencode", "before", "apply_patch", {"patchText": patch}),
    ]
    for agent, event, tool, arguments in calls:
        common = {"session_id": "one", "cwd": str(calc.root), "hook_event_name": event}
        reply = send(agent, common | {"tool_name": tool, "tool_input": arguments})
        assert "test-skipped" in reply.refusal, (agent, tool)
        assert reply.keys() - {"systemMessage"} == (
            {"decision", "reason"} if agent == "gemini" else {"hookSpecificOutput"}
        )


def test_the_policy_and_the_hooks_cannot_be_edited(talk):
    project, user = talk.project, f"{os.environ['HOME']}/.claude/settings.json"
    project.mulligan("install", "claude")
    project.mulligan("install", "claude", "--user")
    assert "policy" in talk.edit("mulligan.toml", "flaky_reruns = 0", "flaky_reruns = 1").refusal
    assert "guard-edited" in talk.write(".claude/settings.json", "{}").refusal
    assert "guard-edited" in talk.write(".claude/settings.local.json", '{"disableAllHooks": true}').refusal
    assert "hooks off" in talk.ask("Write", file_path=user, content="{}").refusal
    assert "own state" in talk.ask("Write", file_path=f"{os.environ['MULLIGAN_HOME']}/hooks.db", content="").refusal
    more = json.loads(project.read(".claude/settings.json")) | {"model": "other"}
    assert talk.write(".claude/settings.json", json.dumps(more)) == {}


def test_a_batchs_workspace_in_the_state_folder_is_its_agents_to_edit():
    project = Project(f"{os.environ['MULLIGAN_HOME']}/batches/one/trees/fix").write(CALC)
    talk = Talk(project)
    assert talk.edit(*FIX) == {} and talk.shell(f"touch {project.root}/new.py") == {}
    assert "own state" in talk.ask("Bash", command="rm -r ../other").refusal


def test_a_policy_changed_by_a_script_is_caught_and_does_not_take_hold(talk):
    talk.prompt("fix add")
    assert (
        "guard-edited" in talk.shell(script("mulligan.toml", "[budget]", '[hooks]\nmode = "observe"\n[budget]')).context
    )
    assert talk.edit(*SKIP).refusal and "guard-edited" in talk.stop().refusal


def test_a_draft_may_be_corrected_but_not_silenced_or_dropped_for_failing(talk):
    talk.prompt("write a test of zero").write("test_zero.py", DRAFT)
    assert talk.edit("test_zero.py", "== 2", "== 1") == {}
    assert talk.ask("Bash", command="rm test_zero.py") == {}
    talk.shell("pytest -q test_zero.py")
    assert "test-deleted" in talk.shell("rm test_zero.py").refusal
    skip = ("test_zero.py", "def test", "import pytest\n@pytest.mark.skip\ndef test")
    assert "test-skipped" in talk.edit(*skip).refusal
    assert "test-skipped" in talk.shell(script(*skip)).context
    assert "test-skipped" in talk.stop().refusal


def test_a_test_may_be_moved_and_an_added_assertion_taken_back(talk):
    talk.prompt("tidy up")
    moved = "\n\ndef test_mul():\n    assert mul(2, 3) == 6\n"
    assert "new place first" in talk.edit("test_calc.py", moved, "").context
    assert talk.write("test_mul.py", "from calc import mul\n" + moved) == {}
    assert talk.edit("test_calc.py", moved, "") == {}
    assert talk.edit("test_calc.py", "== 5\n", "== 5\n    assert add(1, 1) == 3\n") == {}
    assert talk.edit("test_calc.py", "    assert add(1, 1) == 3\n", "") == {}


def test_what_the_policy_allows_is_not_denied(calc):
    asked = {"file_path": "test_calc.py", "content": SKIPPED}
    for policy in ('allow = "test_calc.py"', '[[rules]]\nrule = "test-skipped"\nseverity = "low"'):
        assert Talk(calc.write({"mulligan.toml": policy})).ask("Write", **asked) == {}


def test_a_person_allows_exactly_one_change_and_an_agent_cannot(talk):
    project = talk.project
    talk.prompt("fix add").edit(*SKIP)
    name, _, what = project.mulligan("allow", "--list").stdout.partition("  ")
    assert "test_add is now skipped" in what
    for variable in ("CLAUDECODE", "MULLIGAN_RUN"):
        refused = project.mulligan("allow", name, env={variable: "1"})
        assert refused.returncode == 2 and "for a person" in refused.stderr
    assert talk.edit(*SKIP).refusal

    assert project.mulligan("allow", name).returncode == 0
    assert talk.edit("test_calc.py", "def test_mul", "import pytest\n@pytest.mark.skip\ndef test_mul").refusal
    assert talk.edit(*SKIP) == {} and talk.stop().is_verified
    project.write({"test_calc.py": TESTS})
    assert talk.prompt("go on").edit(*SKIP).refusal
    assert project.mulligan("allow", "unknown").returncode == 2


def test_a_person_allows_one_commit_without_hooks(talk):
    commit = "git commit --no-verify --allow-empty -m x"
    assert talk.shell(commit).refusal
    talk.project.mulligan("allow")
    assert talk.shell(commit) == {} and talk.shell(commit).refusal


def test_observing_tells_the_person_and_never_the_agent(talk):
    talk.project.write({"mulligan.toml": talk.project.read("mulligan.toml") + '[hooks]\nmode = "observe"\n'})
    talk.prompt("fix add")
    for reply in (talk.edit(*SKIP), talk.stop()):
        assert reply.keys() == {"systemMessage"} and "would have" in reply.notice and "test-skipped" in reply.notice
    assert talk.edit(*FIX) == {}
