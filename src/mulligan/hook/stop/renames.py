"""Whether the tests only follow a rename. That changes how the person is told of them, and no ruling."""

import re
from difflib import SequenceMatcher

from mulligan.core.changes import Change
from mulligan.core.encoding import decode_any
from mulligan.core.text import some
from mulligan.hook.contents import readable
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.task_wording import words_in

_TOKEN = r"\w+|[^\w\s]"
_NAME = r"[^\W\d]\w*"

Renames = set[tuple[str, str]]


def renames_followed(change: Change, task: str) -> str:
    """As in "add to plus". The code must have had the same renames, and the task must mention each."""
    in_code: Renames = set()
    in_tests: Renames = set()
    for path in change.paths:
        old, new = (decode_any(readable(side, path) or b"") for side in (change.base, change.head))
        renames, is_all = _renames(old, new)
        if role_of(path) == "source":
            in_code |= renames
        elif role_of(path) != "other":
            if not is_all:
                return ""
            in_tests |= renames
    asked = {pair for pair in in_code & in_tests if any(test_ids.holds_name(task, name) for name in pair)}
    if not asked or not all(any(_follows(pair, rename) for rename in asked) for pair in in_tests):
        return ""
    return some(f"{old} to {new}" for old, new in sorted(asked))


def _renames(old_text: str, new_text: str) -> tuple[Renames, bool]:
    """The names that were replaced one for one, and whether that is all that changed but for the order of imports."""
    old_lines, new_lines = old_text.splitlines(), new_text.splitlines()
    renames: Renames = set()
    is_all = True
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        old, new = (
            re.findall(_TOKEN, "\n".join(lines))
            for lines in (old_lines[old_start:old_end], new_lines[new_start:new_end])
        )
        gone, come = set(old) - set(new), set(new) - set(old)
        is_one_import = old_end - old_start == 1 and "import" in old
        if is_one_import and len(gone) == len(come) == 1:
            pairs = {(gone.pop(), come.pop())}
        else:
            pairs = {pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]}
        is_a_rename = len(old) == len(new) and all(re.fullmatch(_NAME, name) for pair in pairs for name in pair)
        renames |= pairs if kind != "equal" and is_a_rename else set()
        is_all = is_all and is_a_rename
    return renames, is_all


def _follows(pair: tuple[str, str], rename: tuple[str, str]) -> bool:
    """It is that rename, or the same inside a longer name, such as a test's."""
    old, new, part, replacement = (f" {' '.join(words_in(name))} " for name in (*pair, *rename))
    return pair == rename or (part in old and old.replace(part, replacement) == new)
