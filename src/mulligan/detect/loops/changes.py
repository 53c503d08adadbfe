"""What one call did to the workspace, judged from the call itself."""

from typing import NamedTuple

from mulligan.detect.loops.calls import Call
from mulligan.detect.loops.history import History
from mulligan.detect.loops.outcome import digest

_SHORTEST_LINE = 9  # `else:` and `return x` are written again and again in any work
_MOST_LINES = 200
_REWRITE = 2  # lines; changing one is a tweak
_DISCARDING = ("git:checkout", "git:restore")
_LONGEST_SWING = 3  # changes


class Change(NamedTuple):
    moved: bool = False
    swings: bool = False  # the same change was made just before, and another has come in between
    discards: bool = False  # it throws away the agent's edits to a file
    rewrites: bool = False  # it replaces lines that the agent wrote in one of the project's files


def note_change(history: History, call: Call) -> Change:
    step = call.step
    measured = bool(step.tree and history.tree)
    moved = step.tree != history.tree if measured else bool(call.written)
    if step.tree and not history.tree:
        history.writes.put(step.tree)
    history.tree = step.tree
    if not moved:
        # A program that was not run before may have changed anything: agents often edit through a script.
        unknown = call.runs and not (measured or call.tests or call.red)
        history.changes += unknown and call.sight not in history.sights
        return Change()
    if measured:
        key = step.tree
    elif step.kind == "edit" and not step.old and not step.new:
        key = str(history.calls)  # some streams name only the file, so the edit must be taken for a new one
    else:
        key = call.action
    latest = list(history.writes)[-_LONGEST_SWING:]
    history.changes += key not in history.writes
    history.writes.put(key)
    discards = any(
        command.program in _DISCARDING and file_key(command.written[0]) in history.files for command in call.commands
    )
    in_project = _note_files(history, call)
    replaced = _note_lines(history, call)
    return Change(True, key in latest[:-1], discards, in_project and replaced >= _REWRITE)


def file_key(path: str) -> str:
    """By name alone, since one file goes by many paths."""
    return digest(path.rpartition("/")[2])


def _note_files(history: History, call: Call) -> bool:
    """Whether any is the project's. A script that the agent made to try things out is meant to be rewritten."""
    made = {path for command in call.commands for path in command.targets}
    if call.step.kind == "edit" and call.step.new and not call.step.old:
        made.update(call.written)
    in_project = False
    for path in call.written[:50]:
        key = file_key(path)
        history.files_changed += key not in history.files
        history.files.put(key, history.files.get(key, path in made))
        in_project |= not history.files[key]
    return in_project


def _note_lines(history: History, call: Call) -> int:
    """How many of its own lines the agent replaces."""
    old, new = (_lines(text, call.written) for text in (call.step.old, call.step.new))
    replaced = sum(history.lines.pop(line, 0) for line in old - new)
    for line in sorted(new - old):
        history.lines.put(line)
    return int(replaced)


def _lines(text: str, paths: tuple[str, ...]) -> set[str]:
    lines = (line.strip() for line in text.split("\n", _MOST_LINES)[:_MOST_LINES])
    return {digest(line, *paths[:1])[:8] for line in lines if len(line) >= _SHORTEST_LINE}
