"""Writes the plug-ins' manifests: `python scripts/plugins.py`.

The events and time limits are those that `mulligan install` writes. Claude Code and Codex share the folder `plugin/`.
Gemini CLI installs only a whole repository from a URL, so its files are at the root, where `skills` is a link.
"""

import json
import shlex
from pathlib import Path
from typing import Any

from mulligan import __version__
from mulligan.enclosing import HOME_VARIABLE
from mulligan.hook import FROM_A_PLUGIN, SESSION_START
from mulligan.hook.agents import agent_named
from mulligan.hook.agents.entries import PROGRAM
from mulligan.knowledge.agent_files import PLUGIN_NAME as NAME

REPOSITORY = Path(__file__).resolve().parents[1]
DESCRIPTION = "Denies shortcuts such as a skipped test, and verifies the work when the agent stops."
MISSING = (
    f"The Mulligan plug-in guards nothing, because it cannot run {PROGRAM} from PATH. To get it, run "
    '`pipx install ".[mcp]"` in a clone of the repository that the plug-in came from, and start again.'
)


def hooks(agent: str) -> dict[str, Any]:
    """Every command exits with 0. Only the one at the start of a conversation says that Mulligan is missing."""
    events: dict[str, Any] = json.loads(agent_named(agent).installed("", PROGRAM))["hooks"]
    hook = f"{PROGRAM} {agent} {FROM_A_PLUGIN} 2>/dev/null"
    entries = [entry for groups in events.values() for group in groups for entry in group["hooks"]]
    for entry in entries:
        entry["command"] = f"{hook} || true"
    greeting = entries[0] | {"command": f"{hook} || echo {shlex.quote(json.dumps({'systemMessage': MISSING}))}"}
    return {SESSION_START: [{"hooks": [greeting]}], **events}


def manifests() -> dict[str, str]:
    """By path from the repository's root."""
    about = {"name": NAME, "version": __version__, "description": DESCRIPTION}
    author = {"name": "The Mulligan project"}
    server = {"command": "mulligan", "args": ["mcp"]}
    files = {
        ".claude-plugin/marketplace.json": {  # Codex reads it too
            "name": NAME,
            "description": "Mulligan, a recovery supervisor for AI coding agents.",
            "owner": author,
            "plugins": [{"name": NAME, "source": "./plugin", "description": DESCRIPTION}],
        },
        "plugin/.claude-plugin/plugin.json": {
            **about,
            "author": author,
            "license": "MIT",
            "mcpServers": {NAME: server},
            "hooks": hooks("claude"),
        },
        "plugin/.codex-plugin/plugin.json": {
            **about,
            "mcpServers": {NAME: server | {"env_vars": [HOME_VARIABLE, "XDG_STATE_HOME"]}},
            "hooks": {"hooks": hooks("codex")},
        },
        "gemini-extension.json": {**about, "mcpServers": {NAME: server}},
        "hooks/hooks.json": {"hooks": hooks("gemini")},
    }
    return {path: json.dumps(content, indent=2) + "\n" for path, content in files.items()}


if __name__ == "__main__":
    for path, text in manifests().items():
        (REPOSITORY / path).parent.mkdir(parents=True, exist_ok=True)
        (REPOSITORY / path).write_text(text)
