"""An agent CLI as a person uses it: in a terminal, under a tmux server of its own."""

import json
import subprocess
import time

from tests.support.agent_clis import KEY
from tests.support.tools import need

_PATIENCE = 120


class Terminal:
    def __init__(self, agent, *arguments):
        self._agent = agent
        self._tmux = [need("tmux"), "-u", "-f", "/dev/null", "-S", str(agent.home / "tmp" / "tmux")]
        if agent.name == "claude":
            _answer_claudes_first_questions(agent)
        size = ["-x", "120", "-y", "200"]
        self._ask("new-session", "-d", *size, "-c", agent.project.root, agent.home / "bin" / agent.name, *arguments)

    def _ask(self, *words):
        env = self._agent.env | {"TERM": "xterm-256color", "SHELL": need("bash")}
        return subprocess.run([*self._tmux, *words], env=env, capture_output=True, text=True, check=True).stdout

    @property
    def screen(self):
        return self._ask("capture-pane", "-p", "-S", "-").rstrip()

    def wait_for(self, words, times=1):
        deadline = time.monotonic() + _PATIENCE
        while (screen := self.screen).count(words) < times:
            assert time.monotonic() < deadline, f"{words!r} never appeared in:\n{screen}"
            time.sleep(0.2)
        return screen

    def press(self, *keys):
        time.sleep(0.5)  # a CLI drops a key that comes as a dialog opens, and takes one that follows text for a paste
        self._ask("send-keys", *keys)

    def say(self, words):
        shown = self.screen.count(words)
        self._ask("send-keys", "-l", words)
        self.wait_for(words, shown + 1)
        self.press("Enter")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._ask("kill-server")


def _answer_claudes_first_questions(agent):
    answers = {
        "hasCompletedOnboarding": True,
        "bypassPermissionsModeAccepted": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(agent.project.root): {"hasTrustDialogAccepted": True}},
    }
    (agent.home / ".claude.json").write_text(json.dumps(answers))
