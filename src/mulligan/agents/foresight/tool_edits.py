"""What an edit tool's call would make of the files."""

from mulligan.agents.foresight.edits import Edits, Unforeseeable, encoded, resolved, text_at
from mulligan.agents.transcripts.fields import Record


def of_tool(arguments: Record, cwd: str) -> Edits:
    path = _first(arguments, "file_path", "filePath", "path")
    if path is None:
        from mulligan.agents.foresight.patches import of_patch

        return of_patch(_first(arguments, "command", "patchText", "input", "patch") or "", cwd, {})
    path = resolved(cwd, path)
    if (content := _first(arguments, "content", "file_text")) is not None:
        return {path: encoded(content)}
    text = text_at(path, {})
    several = arguments.get("edits")
    for edit in several if isinstance(several, list) else [arguments]:
        text = _replaced(text or "", edit if isinstance(edit, dict) else {})
    return {path: encoded(text or "")}


def _first(arguments: Record, *keys: str) -> str | None:
    return next((arguments[key] for key in keys if isinstance(arguments.get(key), str)), None)


def _replaced(text: str, edit: Record) -> str:
    old, new = _first(edit, "old_string", "oldString", "old_str"), _first(edit, "new_string", "newString", "new_str")
    if old is None or new is None:
        raise Unforeseeable
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    every = any(edit.get(key) for key in ("replace_all", "replaceAll", "allow_multiple", "expected_replacements"))
    if not old and not text:
        return new
    if not old or old not in text:
        raise Unforeseeable  # some CLIs go on to look for a near match
    return text.replace(old, new, -1 if every else 1)
