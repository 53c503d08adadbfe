"""Which lines a call takes out of a file and puts into it, whether by an edit tool, `sed`, `cat >` or a script."""

import re
from typing import NamedTuple

from mulligan.knowledge.identifiers import mentions
from mulligan.knowledge.shell_words import Command, documents_of
from mulligan.loops.calls import ToolCall
from mulligan.loops.outcome import digest

_SHORTEST_LINE = 9  # `else:` and `return x` are written again and again in any work
_MOST_LINES = 200
_MOST_FILES = 50
_LONGEST_SCRIPT = 20_000
_FILE_PART = 4  # characters of a line's key that tell its file
_PLACES = ('"insert_line":', '"new_source":')  # of a tool that writes one part of a file without quoting the old
_SUBSTITUTION = r"s([/|#@,])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1"
_STRING = r"""(?:\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_VALUE = rf"r?{_STRING}|\w+"
_FILE = r"""['"][^'"\n]{1,200}['"]|\w{1,80}"""
_ACCESS = (
    rf"""\bopen\(({_FILE})(?:, ?['"]([rw]))?|\b(read|write)FileSync\(({_FILE})"""
    rf"""|(?<!\w)({_FILE})\)?\.(read|write)_text\("""
)


class Edit(NamedTuple):
    """In digests, so that it can be remembered."""

    file: str
    old: list[str]
    new: list[str]
    whole: bool = False  # nothing but `new` is left in the file
    cut: bool = False  # it wrote more lines than `new` holds

    def covers(self, line: str) -> bool:
        return line.startswith(self.file[:_FILE_PART])


def file_key(path: str) -> str:
    """By name alone, since one file goes by many paths."""
    return digest(path.rpartition("/")[2])


def edits_of(call: ToolCall) -> list[Edit]:
    """One for each file in `call.written`, with its lines where the call shows them."""
    step = call.step
    if step.kind == "edit":
        whole = bool(step.new) and not step.old and not any(key in step.action for key in _PLACES)
        shown = [_edit(path, step.old, step.new, whole) for path in call.written[:1]]
        return shown + [_edit(path, "", "", whole) for path in call.written[1:_MOST_FILES]]
    documents = documents_of(step.action) if call.written else []
    edits = [_shell_edit(command, path, documents) for command in call.commands for path in command.written]
    return edits[:_MOST_FILES]


def scripts_in(call: ToolCall) -> dict[str, list[Edit]]:
    """The edits that each script would make: by the key of the file that holds it, or by "" if it runs at once."""
    step = call.step
    if step.kind == "edit":
        return {file_key(path): _script_edits(step.new) for path in call.written[:1] if not step.old}
    documents = documents_of(step.action)
    saved = [path for command in call.commands if command.program in ("cat", "tee") for path in command.written]
    if saved:
        return {file_key(path): _script_edits(_document_for(path, documents)) for path in saved[:_MOST_FILES]}
    return {"": _script_edits(step.action)} if call.runs else {}


def _shell_edit(command: Command, path: str, documents: list[tuple[str, str]]) -> Edit:
    if command.program in ("sed", "perl") and path not in command.targets:
        found = [match for word in command.operands[:-1] if (match := re.search(_SUBSTITUTION, word[:2000]))]
        old, new = ("\n".join(match[part] for match in found).replace("\\n", "\n").replace("\\", "") for part in (2, 3))
        return _edit(path, old, new)
    text = _document_for(path, documents)
    appends = any(mentions(opening, path) and re.search(r">>|tee -a", opening) for opening, _ in documents)
    return _edit(path, "", text, bool(text) and not appends)


def _document_for(path: str, documents: list[tuple[str, str]]) -> str:
    return next((body for opening, body in documents if mentions(opening, path)), "")


def _script_edits(script: str) -> list[Edit]:
    """A script edits a file if it reads it and then writes it. One that only writes is making its own test data."""
    script = script[:_LONGEST_SCRIPT]
    if "write" not in script:
        return []
    read, edited = set(), []
    for opened, mode, sync_verb, sync_file, path, verb in re.findall(_ACCESS, script):
        name = opened or sync_file or path
        if not (mode or sync_verb or verb).startswith("w"):
            read.add(name)
        elif name in read or f"write_text({name}.read_text(" in script:
            edited.append(name)
    if not edited:
        return []
    values = dict(re.findall(rf"\b(\w+) ?= ?(?:[\w.]*Path\()?(r?{_STRING})", script))

    def text_of(value: str) -> str:
        literal = values.get(value, value)
        return literal.removeprefix("r").strip("'\"").replace("\\n", "\n") if literal[-1] in "'\"" else ""

    pairs = re.findall(rf"\.replace\(\s*({_VALUE}),\s*({_VALUE})", script)
    old, new = ("\n".join(text_of(pair[side]) for pair in pairs) for side in (0, 1))
    return [_edit(text_of(edited[0]), old, new), *(_edit(text_of(name), "", "") for name in edited[1:_MOST_FILES])]


def _edit(path: str, old: str, new: str, whole: bool = False) -> Edit:
    file = file_key(path)
    return Edit(file, _lines(file, old), _lines(file, new), whole, new.count("\n") >= _MOST_LINES)


def _lines(file: str, text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n", _MOST_LINES)[:_MOST_LINES])
    return sorted({file[:_FILE_PART] + digest(line)[:6] for line in lines if len(line) >= _SHORTEST_LINE})
