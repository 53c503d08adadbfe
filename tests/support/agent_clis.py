"""The pinned agent CLIs, each with a scratch home, a dummy key and a scripted model, cut off from the network.

    from tests.support.agent_clis import agent     # in the folder's conftest.py

    def test_for_each_cli(agent):                  # or under @only("claude", "codex")
        agent.project.write({"calc.py": "..."})
        agent.model.script(shell("echo hi"), say("Done."))
        agent.ask("Say hi")                        # the CLI alone, as a person would run it headless
        agent.mulligan("run", "Say hi", "--agent", agent.name)
        assert "hi" in agent.model.told

With `agent.env`, the CLI's name leads to a wrapper that enters a network namespace holding only loopback and the model.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from mulligan import process
from mulligan.agents.launch import PRESETS, run_agent
from mulligan.agents.presets import Invocation, preset
from mulligan.core.agent import AgentSpec
from tests.support.model_server import ModelServer
from tests.support.tools import BIN, OUTER_ENVIRONMENT, TOOLS, missing, need, scratch_environment

KEY = "dummy-key-for-tests"
_ARCH = {"x86_64": "x64", "aarch64": "arm64"}.get(os.uname().machine, os.uname().machine)
_PROGRAMS = {
    "claude": f"claude/node_modules/@anthropic-ai/claude-code-{sys.platform}-{_ARCH}/claude",
    "codex": "codex/node_modules/.bin/codex",
    "gemini": "gemini/node_modules/.bin/gemini",
    "opencode": f"opencode/node_modules/opencode-{sys.platform}-{_ARCH}/bin/opencode",
    "copilot": f"copilot/node_modules/@github/copilot-{sys.platform}-{_ARCH}/copilot",
}
# Runs inside the namespace: raises loopback, hands out a listening socket, and holds the namespace open.
_HOLDER = """
import fcntl, socket, struct, sys
channel = socket.socket(fileno=int(sys.argv[1]))
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))  # SIOCSIFFLAGS: up and running
listener = socket.create_server(("127.0.0.1", 0))
socket.send_fds(channel, [b"!"], [listener.fileno()])
listener.close()
channel.recv(1)
"""


def _succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@cache
def _isolation():
    """The commands that make a network namespace and enter it, if this system allows one."""
    search = f"{OUTER_ENVIRONMENT.get('PATH', '')}:/usr/bin"
    unshare, nsenter = (shutil.which(name, path=search) for name in ("unshare", "nsenter"))
    for make, enter in (["-n"], ["-n"]), (["-rn"], ["-n", "-U", "--preserve-credentials"]):
        if unshare and nsenter and _succeeds(unshare, *make, "true"):
            return [unshare, *make], [nsenter, *enter]
    return None


class Loopback:
    """A network with nothing in it but one listening socket. `enter` goes before a command that must run there."""

    def __init__(self):
        self.enter, self.identity, self._holder = [], "", None
        if not _isolation():
            self.listener = socket.create_server(("127.0.0.1", 0))
            return
        make, enter = _isolation()
        self._channel, theirs = socket.socketpair()
        with theirs:
            command = [*make, sys.executable, "-I", "-S", "-c", _HOLDER, str(theirs.fileno())]
            self._holder = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        self.listener = socket.socket(fileno=socket.recv_fds(self._channel, 1, 1)[1][0])
        self.enter = [*enter, "-t", str(self._holder.pid)]
        self.identity = os.readlink(f"/proc/{self._holder.pid}/ns/net")

    def close(self):
        if self._holder:
            self._channel.close()
            self._holder.wait()


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def _claude(home, url):
    off = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING"
    settings = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_MAX_RETRIES": "1"}
    return settings | dict.fromkeys(off.split(), "1")


def _codex(home, url):
    config = f"""
model = "gpt-5.5"
model_provider = "scripted"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
# Its sandbox makes an empty `.git` in each writable folder, and one in /tmp would be seen by every other test.
sandbox_workspace_write.exclude_slash_tmp = true
features = {{ plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
"""
    _write(home / ".codex/config.toml", config)
    return {"SCRIPTED_API_KEY": KEY}


def _gemini(home, url):
    settings = {
        "model": {"name": "gemini-2.5-pro"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "maxAttempts": 1},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    _write(home / ".gemini/settings.json", settings)
    # Without NO_RELAUNCH it starts itself a second time for a larger heap, which doubles the cost of a test.
    switches = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    cached = {"NODE_COMPILE_CACHE": str(TOOLS / "cache" / "node")}
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url, **switches, **cached}


def _opencode(home, url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"model": {"cost": {"input": 10, "output": 100}}},  # dollars for a million tokens
    }
    _write(home / ".config/opencode/opencode.json", {"model": "scripted/model", "provider": {"scripted": provider}})
    off = "AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS CLAUDE_CODE SHARE"
    return {f"OPENCODE_DISABLE_{name}": "1" for name in off.split()}


def _copilot(home, url):
    provider = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "scripted"}
    unpacked = {"COPILOT_CACHE_HOME": str(TOOLS / "cache" / "copilot")}  # or it unpacks itself into each new home
    switches = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
    return provider | switches | unpacked | {"NODE_COMPILE_CACHE": str(TOOLS / "cache" / "node")}


_SETTINGS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode, "copilot": _copilot}


class AgentCli:
    """One CLI, set up for one project. Its user-level settings are under `home`; `env` may be changed."""

    def __init__(self, name, project):
        self.name, self.project = name, project
        program = need(_PROGRAMS[name])
        if name in ("codex", "gemini") and not shutil.which("node", path=scratch_environment(TOOLS)["PATH"]):
            missing("node")
        if name == "codex" and sys.platform == "linux" and not _succeeds(need("unshare"), "-rn", "true"):
            missing("a user namespace for Codex's sandbox")
        # Codex will not set up its sandbox helper in a home under the system's temporary folder.
        (TOOLS / "homes").mkdir(exist_ok=True)
        self.home = Path(tempfile.mkdtemp(dir=TOOLS / "homes"))
        self._network = Loopback()
        self._log = self.home / "launches"
        self._log.touch()
        self.model = ModelServer(self._network.listener, project.root, lambda: len(self.launches))
        self.env = scratch_environment(self.home) | _SETTINGS[name](self.home, self.model.url)
        self.env["PATH"] = f"{self.home / 'bin'}{os.pathsep}{self.env['PATH']}"
        self.env["TMPDIR"] = str(self.home / "tmp")
        (self.home / "tmp").mkdir()
        wrapper = self.home / "bin" / name
        inside = f'[ "$(readlink /proc/self/ns/net)" = "{self._network.identity}" ]'
        lines = [
            "#!/bin/sh",
            f'echo "$*" | tr "\\n" " " >> {shlex.quote(str(self._log))}; echo >> {shlex.quote(str(self._log))}',
            f'{inside} && exec {shlex.quote(program)} "$@"',
            f'exec {shlex.join([*self._network.enter, program])} "$@"',
        ]
        _write(wrapper, "\n".join(lines) + "\n")
        wrapper.chmod(0o755)

    @property
    def launches(self):
        """The arguments of each start of the CLI so far, as one line each."""
        return [line.strip() for line in self._log.read_text().splitlines()]

    def run(self, *command, stdin="", env=None):
        """Any command, in the project and in the namespace. Nothing that it starts outlives it."""
        out, err = [], []
        done = process.run(
            [*self._network.enter, *map(str, command)],
            self.project.root,
            env=self.env | (env or {}),
            stdin=stdin.encode(),
            timeout=280,
            on_stdout=out.append,
            on_stderr=err.append,
        )
        assert done.ended == "exit", done.output
        return subprocess.CompletedProcess(command, done.exit_code, "\n".join(out), "\n".join(err))

    def mulligan(self, *args, **options):
        done = self.run(BIN / "mulligan", *args, **options)
        assert "internal error" not in done.stderr, Path(done.stderr.split()[-1]).read_text()
        return done

    def ask(self, prompt, *args, resume=""):
        """One headless turn with the preset's flags and no supervisor. Standard output is the CLI's raw stream."""
        command = preset(self.name).command(Invocation(args, resume, False, None, self.env, self.home / "tmp"))
        done = self.run(self.name, *command.args, stdin=prompt, env=dict(command.env))
        print(done.stdout, done.stderr, sep="\n")  # shown if the test fails, when the scratch home is gone
        return done

    def report(self, prompt, *args, **options):
        """One turn through `run_agent`, whose options these are. Gives its `AgentReport`."""
        options = {"env": self.env, "scratch": self.home / "scratch", "timeout": 280, "idle": 280, **options}
        return run_agent(AgentSpec(self.name, args), prompt, self.project.root, **options)

    def close(self):
        try:
            self.model.close()
        finally:
            self._network.close()
            shutil.rmtree(self.home, ignore_errors=True)


@pytest.fixture(params=PRESETS)
def agent(request, project):
    """Each CLI in turn."""
    cli = AgentCli(request.param, project)
    yield cli
    cli.close()


def only(*names):
    """Narrows `agent` to these CLIs."""
    return pytest.mark.parametrize("agent", names, indirect=True)
