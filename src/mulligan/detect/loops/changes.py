"""What one call did to the workspace, judged from the call itself."""

from typing import NamedTuple

from mulligan.detect.loops.calls import Call
from mulligan.detect.loops.history import History
from mulligan.detect.loops.outcome import digest

_SHORTEST_LINE = 9  # `else:` and `return x` are written again and again in any work
_MOST_LINES = 200


class Change(NamedTuple):
    moved: bool = False
    remade: bool = False  # the same change was made before, and another came in between
    rewrite: bool = False  # in a file of the project, it replaces the agent's own lines or puts back ones it took out


def note_change(history: History, call: Call) -> Change:
    step = call.step
    measured = bool(step.tree and history.tree)
    moved = step.tree != history.tree if measured else bool(call.written)
    if step.tree and not history.tree:
        history.writes.put(step.tree)
    history.tree = step.tree
    if not moved:
        return Change()
    if measured:
        key = step.tree
    elif step.kind == "edit" and not step.old and not step.new:
        key = str(history.calls)  # some streams name only the file, so the edit must be taken for a new one
    else:
        key = call.action
    known, again = key in history.writes, key == history.last_write
    history.writes.put(key)
    history.last_write = key
    history.changes += not known
    in_project = _note_files(history, call)
    return Change(True, known and not again, _note_lines(history, call) and in_project)


def file_key(path: str) -> str:
    """By name alone, since one file goes by many paths."""
    return digest(path.rpartition("/")[2])


def _note_files(history: History, call: Call) -> bool:
    """Whether any is the project's. A script that the agent made to try things out is meant to be rewritten."""
    whole = {path for command in call.commands for path in command.targets}
    if call.step.kind == "edit" and call.step.new and not call.step.old:
        whole.update(call.written)
    in_project = False
    for path in call.written[:50]:
        key = file_key(path)
        history.files_changed += key not in history.files
        history.files.put(key, history.files.get(key, path in whole))
        in_project |= not history.files[key]
    return in_project


def _note_lines(history: History, call: Call) -> bool:
    old, new = (_lines(text, call.written) for text in (call.step.old, call.step.new))
    removed, added = sorted(old - new), sorted(new - old)
    rewrite = any(line in history.lines_added for line in removed)
    rewrite |= any(line in history.lines_removed for line in added)
    for table, lines in ((history.lines_removed, removed), (history.lines_added, added)):
        for line in lines:
            table.put(line)
    return rewrite


def _lines(text: str, paths: tuple[str, ...]) -> set[str]:
    lines = (line.strip() for line in text.split("\n", _MOST_LINES)[:_MOST_LINES])
    return {digest(line, *paths[:1])[:8] for line in lines if len(line) >= _SHORTEST_LINE}
