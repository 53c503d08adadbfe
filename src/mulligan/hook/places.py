"""Where a conversation's project and its files in the state folder are."""

import os
import zlib
from collections.abc import Iterator

from mulligan.config import state_home
from mulligan.enclosing import enclosing_run

_HOOKS = (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".github/hooks/mulligan.json")
_MARKS = ("mulligan.toml", ".git", ".opencode", *_HOOKS)


def project_root(cwd: str) -> str:
    """The nearest folder with a policy, a repository or an agent's settings. The home folder is no project."""
    start = folder = os.path.realpath(cwd or ".")
    home = os.path.realpath(os.path.expanduser("~"))
    while folder not in (home, "/"):
        if any(os.path.exists(f"{folder}/{mark}") for mark in _MARKS):
            return folder
        folder = os.path.dirname(folder)
    return start


def inside(root: str, path: str) -> str:
    """An absolute path as the project names it; empty if it is outside."""
    return path[len(root) + 1 :] if path.startswith(f"{root}/") else ""


def checkouts_above(path: str) -> Iterator[tuple[str, str]]:
    """The top of each git checkout that holds this path, innermost first, with the folder of its repository."""
    from mulligan.git import git_folders

    while path != "/":
        if folders := git_folders(path):
            yield path, folders[1]
        path = os.path.dirname(path)


def checkout_above(path: str) -> tuple[str, str]:
    """The innermost of those. Both are empty outside git."""
    return next(checkouts_above(path), ("", ""))


def conversation_name(agent: str, session: str) -> str:
    """Safe as a file's name, whatever the id holds."""
    plain = "".join(letter for letter in session[:64] if letter.isascii() and letter.isalnum())
    return f"{agent}-{plain}-{zlib.crc32(ascii(session).encode()):08x}"


def loop_file(agent: str, session: str, subagent: str) -> str:
    """Exists while an agent that is in a loop may call no tool. A file, so that a read costs no look at the store."""
    return f"{state_home()}/hooks/{conversation_name(agent, session + subagent)}.loop"


def guidance_file(agent: str, session: str) -> str:
    """Holds the guidance of a refused stop until the agent's next tool call. A file, for the same reason."""
    return f"{state_home()}/hooks/{conversation_name(agent, session)}.guidance"


def twins_file(session: str) -> str:
    """Holds the events that were just answered. Twins may name different agents, so its name has none."""
    return f"{state_home()}/hooks/{conversation_name('any', session)}.twins"


def subagent_file(subagent: str) -> str:
    """Holds the id of the conversation that a subagent works for, where the CLI's events do not give it."""
    return f"{state_home()}/hooks/{conversation_name('subagent', subagent)}.session"


def supervising_run() -> str:
    """The id of the `mulligan run` that started this agent, if one did."""
    return run.id if (run := enclosing_run()) else ""
