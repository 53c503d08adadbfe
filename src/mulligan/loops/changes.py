"""What one call did to the workspace, judged from the call itself."""

from typing import NamedTuple

from mulligan.loops.calls import ToolCall
from mulligan.loops.edits import Edit, edits_of, file_key, scripts_in
from mulligan.loops.history import History
from mulligan.loops.programs import runs_program

_DISCARDING = ("git:checkout", "git:restore")
_VIEWING = ("cat", "nl", "head", "tail", "sed")
_LONGEST_SWING = 3  # changes


class Change(NamedTuple):
    swings: bool = False  # the same change was made just before, and another has come in between
    discards: bool = False  # it throws away the agent's edits to a file
    replaced: int = 0  # lines that the agent had written in the project's files
    scripted: bool = False  # all that it ran was a script that edits files, so what it printed is no result


def note_change(history: History, call: ToolCall) -> Change:
    _note_views(history, call)
    by_script = _scripted_edits(history, call)
    ran_only_a_script = bool(by_script) and sum(map(runs_program, call.commands)) == 1
    if ran_only_a_script and call.red:  # so it was the script that failed, and it edited nothing
        by_script, ran_only_a_script = [], False
    discards = _discards_own_edits(history, call)
    replaced = _note_edits(history, call, [*edits_of(call), *by_script])
    swings = False
    if call.written:
        swings = _note_write(history, _key_of_write(history, call))
    elif _may_edit_unseen(history, call):
        history.changes += 1
    return Change(swings, discards, replaced, ran_only_a_script)


def _discards_own_edits(history: History, call: ToolCall) -> bool:
    discarding = (command for command in call.commands if command.program in _DISCARDING)
    return any(file_key(command.written[0]) in history.files for command in discarding)


def _may_edit_unseen(history: History, call: ToolCall) -> bool:
    """A program that was not run before may have changed anything: agents often edit through a script."""
    return call.runs and not call.tests and not call.red and call.sight not in history.sights


def _key_of_write(history: History, call: ToolCall) -> str:
    step = call.step
    if step.kind == "edit" and not step.old and not step.new:
        return str(history.calls)  # some streams name only the file, so the edit must be taken for a new one
    return call.action


def _note_write(history: History, key: str) -> bool:
    """Whether the same change was made just before, with another in between."""
    latest = list(history.writes)[-_LONGEST_SWING:]
    history.changes += key not in history.writes
    history.writes.put(key)
    return key in latest[:-1]


def _programs(call: ToolCall) -> list[str]:
    return [file_key(word) for command in call.commands if runs_program(command) for word in command.words[:3]]


def _note_views(history: History, call: ToolCall) -> None:
    """A file that was read before it was written is the project's, even if it is then written whole."""
    if call.step.failed or call.written:
        return
    printed = [path for command in call.commands if command.program in _VIEWING for path in command.operands[-1:]]
    for path in call.step.paths[:1] or printed[:10]:
        history.viewed.put(file_key(path))


def _scripted_edits(history: History, call: ToolCall) -> list[Edit]:
    """Those of the scripts that this call runs. A script may be saved by one call and run by a later one."""
    scripts = scripts_in(call)
    edits = scripts.pop("", [])
    for key, planned in scripts.items():
        history.scripts.pop(key, None)
        if planned:
            history.scripts.put(key, planned)
    return edits + [Edit(*edit) for key in _programs(call) for edit in history.scripts.get(key, ())]


def _note_edits(history: History, call: ToolCall, edits: list[Edit]) -> int:
    """How many of its own lines the agent replaces. A script that it made to try things is meant to be rewritten."""
    made, discarded = _roles(history, call)
    replaced = 0
    for edit in edits:
        history.files_changed += edit.file not in history.files
        is_new = (edit.whole or edit.file in made) and edit.file not in history.viewed
        history.files.put(edit.file, history.files.get(edit.file, is_new))
        if not history.files[edit.file]:
            replaced += _note_lines(history, edit._replace(whole=True) if edit.file in discarded else edit)
    return replaced


def _roles(history: History, call: ToolCall) -> tuple[set[str], set[str]]:
    """The files that a command line makes, and those that it puts back as they were committed."""
    made, discarded = set[str](), set[str]()
    for command in call.commands:
        files = set(map(file_key, command.written))
        made.update(map(file_key, command.targets))
        if command.program in ("mv", "cp") and any(history.files.get(file_key(p)) for p in command.operands[:1]):
            made |= files
        elif command.program in _DISCARDING:
            discarded |= files
    return made, discarded


def _note_lines(history: History, edit: Edit) -> int:
    """How many of the lines that the edit takes out were the agent's own."""
    replaces_all = edit.whole and not edit.cut
    old = set(filter(edit.covers, history.lines) if replaces_all else edit.old)
    new = set(edit.new)
    replaced = sum(history.lines.pop(line, 0) for line in old - new)
    for line in sorted(new - old):
        history.lines.put(line)
    return int(replaced)
