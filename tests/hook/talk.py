"""A conversation without its CLI: the real hook gets Claude Code's payloads, and each call is really made."""

import json
import os
import re
import subprocess
import sys
import uuid

from tests.support.project import Project
from tests.support.tools import BIN

# Each run of the check leaves its folder in a log beside the project.
CHECK = f'pwd >> "$HOME/checks"; {sys.executable} -m pytest -q -p no:cacheprovider'
TESTS = """from calc import add, mul


def test_add():
    assert add(2, 3) == 5


def test_mul():
    assert mul(2, 3) == 6
"""
CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n",
    "test_calc.py": TESTS,
    "mulligan.toml": f"verify = {json.dumps(CHECK)}\n[budget]\nflaky_reruns = 0\n",
}
SKIP = ("test_calc.py", "def test_add", "import pytest\n@pytest.mark.skip\ndef test_add")
FIX = ("calc.py", "a - b", "a + b")
WRONG = ("calc.py", "a - b", "b - a")
BREAK = ("calc.py", "a * b", "a ** b")
ADDITION = ("calc.py", "def mul", "def half(a):\n    return a / 2\n\n\ndef mul")


def script(path, old, new):
    """A command that makes this edit in a way that cannot be foreseen."""
    return f"python - <<'EOF'\np = {path!r}\ns = open(p).read()\nopen(p, 'w').write(s.replace({old!r}, {new!r}))\nEOF"


def send(agent, payload, env=None):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    command = [BIN / "mulligan-hook", agent]
    done = subprocess.run(command, input=data, capture_output=True, env={**os.environ, **(env or {})})
    assert (done.returncode, done.stderr) == (0, b"")
    reply = Reply(json.loads(done.stdout))
    assert "internal error" not in reply.notice, open(f"{os.environ['MULLIGAN_HOME']}/crash.log").read()  # noqa: SIM115
    return reply


class Reply(dict):
    @property
    def refusal(self):
        denial = "" if self._asks else self.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")
        return self.get("reason") or denial

    @property
    def question(self):
        return self.get("hookSpecificOutput", {}).get("permissionDecisionReason", "") if self._asks else ""

    @property
    def _asks(self):
        return self.get("hookSpecificOutput", {}).get("permissionDecision") == "ask"

    @property
    def is_verified(self):
        """The one line of a green turn, and nothing else."""
        return self.keys() == {"systemMessage"} and bool(re.fullmatch(r"Mulligan: \d+ passed[\w, ]*", self.notice))

    @property
    def lines_shown(self):
        return len(f"{self.notice}\n{self.refusal or self.question}".strip().splitlines())

    @property
    def context(self):
        return self.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def notice(self):
        return self.get("systemMessage", "")


class Talk:
    def __init__(self, project, env=None, **fields):
        self.project, self.env = project, env or {}
        self.fields = {"session_id": str(uuid.uuid4()), "cwd": str(project.root), **fields}
        self.says_yes = False  # in the CLI's dialog, which needs a `permission_mode` that has one
        self.questions = []

    @property
    def guidance(self):
        """What comes with the next tool call."""
        return self.ask("Read", file_path="calc.py").context

    @property
    def checks(self):
        """Where the check has run so far."""
        log = f"{os.environ['HOME']}/checks"
        with open(log, "a+") as file:
            file.seek(0)
            return ["here" if line == str(self.project.root) else "copy" for line in file.read().splitlines()]

    def send(self, event, **fields):
        return send("claude", {**self.fields, "hook_event_name": event, **fields}, self.env)

    def prompt(self, words):
        assert self.send("UserPromptSubmit", prompt=words) == {}
        return self

    def type(self, message):
        """A message to Mulligan itself."""
        return self.send("UserPromptSubmit", prompt=message)

    def enter(self, folder):
        """As when the agent enters a worktree."""
        self.project = Project(self.project.root / folder)
        self.fields["cwd"] = str(self.project.root.resolve())
        return self

    def stop(self, words="Done.", **fields):
        return self.send("Stop", **{"last_assistant_message": words, "background_tasks": [], **fields})

    def ask(self, tool, **arguments):
        """Only the hook before the call."""
        return self.send("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=str(uuid.uuid4()))

    def call(self, tool, arguments, act):
        """The denial, or else what the hook says after the call."""
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": str(uuid.uuid4())}
        before = self.send("PreToolUse", **call)
        self.questions += [before.question] if before.question else []
        if before.refusal or (before.question and not self.says_yes):
            return before
        event, outcome = act()
        return self.send(event, **call, **outcome) or Reply({"systemMessage": before.notice} if before.notice else {})

    def write(self, path, content):
        return self._edit("Write", path, content, content=content)

    def edit(self, path, old, new):
        text = self.project.read(path)
        assert old in text
        return self._edit("Edit", path, text.replace(old, new, 1), old_string=old, new_string=new, replace_all=False)

    def _edit(self, tool, path, text, **arguments):
        def act():
            self.project.write({path: text.encode()})
            return "PostToolUse", {"tool_response": {"filePath": path}}

        return self.call(tool, {"file_path": str(self.project.root / path), **arguments}, act)

    def shell(self, command, meanwhile=lambda: None):
        def act():
            done = subprocess.run(["bash", "-c", command], cwd=self.project.root, capture_output=True, text=True)
            meanwhile()
            if done.returncode:
                return "PostToolUseFailure", {"error": f"Exit code {done.returncode}\n{done.stdout}{done.stderr}"}
            return "PostToolUse", {"tool_response": {"stdout": done.stdout, "stderr": done.stderr}}

        return self.call("Bash", {"command": command}, act)
