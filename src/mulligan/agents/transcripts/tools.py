"""One tool call of any agent, as a Step."""

import json
import re

from mulligan.agents.transcripts.fields import Record, string, tables
from mulligan.core.steps import Step, StepKind
from mulligan.knowledge.runners import SHELLS, program_name
from mulligan.knowledge.shell_words import split_words

_NAMES: dict[StepKind, str] = {
    "shell": "bash shell sh terminal exec_command shell_command local_shell command_execution run_shell_command "
    "execute_bash execute_command run_command run_shell run_terminal_cmd powershell",
    "edit": "edit multiedit write notebookedit apply_patch patch file_change write_file replace edit_file create_file "
    "write_to_file replace_in_file search_replace str_replace delete_file move_file str_replace_editor "
    "str_replace_based_edit_tool file_editor create",
    "read": "read grep glob ls list view cat read_file read_many_files view_file open_file list_directory list_dir "
    "list_files grep_search grep_files search_file_content search_files view_image notebookread rg",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_COMMAND_KEYS = ("command", "cmd", "script")
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file", "filename", "file")
_OLD_KEYS = ("old_string", "oldString", "old_str", "old_text", "oldText", "old")
_NEW_KEYS = ("new_string", "newString", "new_str", "new_text", "newText", "new", "content", "file_text", "new_source")
_PATCH_KEYS = ("input", "patch", "patchText", "command", "diff")
# What a model says about a call is no part of what the call does.
_COMMENTARY = frozenset(("description", "instruction", "explanation", "justification", "security_risk", "summary"))


def tool_step(
    name: str,
    arguments: Record,
    result: str = "",
    *,
    exit_code: int | None = None,
    failed: bool = False,
    text: str = "",
    at: float | None = None,
) -> Step:
    kind = _KINDS.get(name.lower(), "other")
    step = Step(kind, name, "", result, exit_code, text, at=at, failed=failed or bool(exit_code))
    if kind == "shell" and not (command := _command(arguments)).lstrip().startswith("apply_patch"):
        return step._replace(action=command or _as_json(arguments))
    step = step._replace(action=_as_json(arguments))
    if kind == "shell":
        return _with_patch(step._replace(kind="edit"), command)
    if kind == "other":
        return step
    path = _first(arguments, _PATH_KEYS)
    step = step._replace(paths=(path,) if path else ())
    if kind == "read" or arguments.get("command") == "view":
        return step._replace(kind="read")
    if not path and (patch := _first(arguments, _PATCH_KEYS)):
        return _with_patch(step, patch)
    edits = tables(arguments.get("edits")) or [arguments]
    old, new = ("\n".join(_first(edit, keys) for edit in edits) for keys in (_OLD_KEYS, _NEW_KEYS))
    changed = tuple(filter(None, (string(change.get("path")) for change in tables(arguments.get("changes")))))
    return step._replace(old=old, new=new, paths=changed or step.paths)


def _first(arguments: Record, keys: tuple[str, ...]) -> str:
    return next(filter(None, (string(arguments.get(key)) for key in keys)), "")


def _as_json(arguments: Record) -> str:
    kept = {key: value for key, value in arguments.items() if key not in _COMMENTARY}
    try:
        return json.dumps(kept or arguments, sort_keys=True, ensure_ascii=False)
    except RecursionError:
        return " ".join(kept)


def _command(arguments: Record) -> str:
    """The command line, without the `bash -lc` that some agents wrap it in."""
    given = arguments.get("command")
    if isinstance(given, list):
        from shlex import join

        words = [string(word) for word in given]
        return words[2] if _is_wrapped(words) else join(words)
    line = _first(arguments, _COMMAND_KEYS)
    if not re.match(r"\S*sh -l?c ", line) or len(line) > 100_000:
        return line
    try:
        words = list(split_words(line))
    except ValueError:
        return line
    return words[2] if _is_wrapped(words) else line


def _is_wrapped(words: list[str]) -> bool:
    return len(words) == 3 and program_name(words[0]) in SHELLS and words[1] in ("-c", "-lc")


def _with_patch(step: Step, patch: str) -> Step:
    paths = re.findall(r"(?m)^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ (?:b/)?)(.+)", patch)
    lines = [line for line in patch.split("\n") if not line.startswith(("+++ ", "--- "))]
    old, new = ("\n".join(line[1:] for line in lines if line.startswith((sign, " "))) for sign in "-+")
    return step._replace(paths=tuple(path.strip() for path in paths), old=old, new=new)
