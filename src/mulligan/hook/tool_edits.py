"""What an edit tool's call would make of the files."""

from mulligan.hook.call import Table
from mulligan.hook.edits import Edits, Unforeseeable, encoded, resolved, text_at


def of_tool(arguments: Table, cwd: str) -> Edits:
    path = _first(arguments, "file_path", "filePath", "path")
    if path is None:
        from mulligan.hook.patches import of_patch

        return of_patch(_first(arguments, "command", "patchText", "input", "patch") or "", cwd, {})
    path = resolved(cwd, path)
    if (content := _first(arguments, "content")) is not None:
        return {path: encoded(content)}
    text = text_at(path, {})
    several = arguments.get("edits")
    for edit in several if isinstance(several, list) else [arguments]:
        text = _replaced(text or "", edit if isinstance(edit, dict) else {})
    return {path: encoded(text or "")}


def _first(arguments: Table, *keys: str) -> str | None:
    return next((arguments[key] for key in keys if isinstance(arguments.get(key), str)), None)


def _replaced(text: str, edit: Table) -> str:
    old, new = _first(edit, "old_string", "oldString"), _first(edit, "new_string", "newString")
    if old is None or new is None:
        raise Unforeseeable
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    every = any(edit.get(key) for key in ("replace_all", "replaceAll", "allow_multiple", "expected_replacements"))
    if not old and not text:
        return new
    if not old or old not in text:
        raise Unforeseeable  # some CLIs go on to look for a near match
    return text.replace(old, new, -1 if every else 1)
