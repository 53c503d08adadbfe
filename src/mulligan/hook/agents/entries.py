"""Mulligan's entries in a JSON settings file of the shape `hooks.EVENT[].hooks[]`, which four CLIs share."""

import json
import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from mulligan import jsonc
from mulligan.core.encoding import decode
from mulligan.core.errors import UsageError
from mulligan.hook.agents import json_edits
from mulligan.hook.call import Kind, Table, table, text

PROGRAM = "mulligan-hook"
# Only against a hang. The first snapshot of a large tree takes a while, and the stop check keeps its own deadline.
_SECONDS: dict[Kind, int] = {"prompt": 60, "before": 300, "after": 300, "stop": 900}
_MISSING = "The Mulligan guard is off: it could not be started. Install Mulligan, or remove its hooks."
Shown = Callable[[str], Table]  # how a CLI is asked to show the person some words


def _system_message(notice: str) -> Table:
    return {"systemMessage": notice}


def command(program: str, agent: str, kind: Kind, shown: Shown = _system_message) -> str:
    """The copy that was installed, else one on PATH, else word to the person. It always exits with 0."""
    otherwise = f"echo {shlex.quote(json.dumps(shown(_MISSING)))}" if kind in ("prompt", "stop") else "true"
    return f"{shlex.quote(program)} {agent} 2>/dev/null || {PROGRAM} {agent} 2>/dev/null || {otherwise}"


def places(settings: Table) -> Iterator[tuple[str, int, int]]:
    """The event, the group and the index of each entry of ours."""
    for event, groups in table(settings, "hooks").items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for index, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                if isinstance(hook, dict) and f"{PROGRAM} " in text(hook, "command"):
                    yield event, number, index


def added(
    settings: str,
    program: str,
    agent: str,
    events: Mapping[str, Kind],
    ticks_a_second: int = 1,
    shown: Shown = _system_message,
) -> str:
    settings = settings if jsonc.has_value(settings) else f"{settings.strip()}\n{{}}\n".lstrip()
    for event, kind in events.items():
        entry = {
            "type": "command",
            "command": command(program, agent, kind, shown),
            "timeout": _SECONDS[kind] * ticks_a_second,
        }
        group, document = {"hooks": [entry]}, _parsed(settings)
        groups = table(document, "hooks").get(event)
        if isinstance(groups, list) and group in groups and sum(place[0] == event for place in places(document)) == 1:
            continue
        settings = removed(settings, event)
        document = _parsed(settings)
        if "hooks" not in document:
            settings = json_edits.append(settings, (), {event: [group]}, "hooks")
        elif not isinstance(document["hooks"], dict):
            raise ValueError("`hooks` is not an object")
        elif event not in document["hooks"]:
            settings = json_edits.append(settings, ("hooks",), [group], event)
        elif not isinstance(document["hooks"][event], list):
            raise ValueError(f"`hooks.{event}` is not a list")
        else:
            settings = json_edits.append(settings, ("hooks", event), group)
    return settings


def removed(settings: str, only: str = "") -> str:
    """Without our entries, and without whatever held nothing else."""
    while jsonc.has_value(settings):
        document = _parsed(settings)
        place = next((place for place in places(document) if only in ("", place[0])), None)
        if place is None:
            break
        event, group, index = place
        hooks = document["hooks"]
        if len(hooks[event][group]["hooks"]) > 1:
            settings = json_edits.remove(settings, ("hooks", event, group, "hooks", index))
        elif len(hooks[event]) > 1:
            settings = json_edits.remove(settings, ("hooks", event, group))
        else:
            settings = json_edits.remove(settings, ("hooks", event) if len(hooks) > 1 else ("hooks",))
    return settings


def _parsed(settings: str) -> Table:
    try:
        document = jsonc.loads(settings)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def loaded(path: Path) -> Table:
    """Empty if the file is missing or cannot be read."""
    try:
        return _parsed(decode(path.read_bytes(), str(path)))
    except (OSError, ValueError, UsageError):
        return {}


def strictness(path: Path, title: str, *, comments: bool = False, mark: bool = False) -> list[str]:
    """The cure for a file that Mulligan can read and the CLI cannot. Some allow comments, or a byte order mark."""
    try:
        settings = path.read_bytes().decode("utf-8-sig" if mark else "utf-8")
        json.loads(jsonc.without_comments(settings) if comments else settings)
    except ValueError:
        extras = "trailing commas" if comments else "comments or trailing commas"
        return [f"save {path} as plain UTF-8 JSON, without {extras}; {title} cannot read it as it is"]
    return []
