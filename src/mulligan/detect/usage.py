"""How one file of code is used by tests, as far as its syntax tells."""

import posixpath
import re

from mulligan.core.changes import Tree
from mulligan.detect.scene import Side
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.places import owner_of

_ASSIGNED_AT_THE_TOP = r"(?m)^(?:export |const |let |var |exports\.)*(\w+)\s*(?::[^=\n]+)?=\s*[\[({]"


def functions_of(tree: Tree, path: str) -> dict[str, str]:
    """The text of each function and method, by name. A class is listed too, with no text."""
    found: dict[str, str] = {}
    for function in _functions(tree, path):
        if not function.value.startswith("__"):
            found[function.value] = found.get(function.value, "") + function.text
        if owner := owner_of(function):
            found.setdefault(owner, "")
    return found


def only_compares(tree: Tree, path: str, line: int) -> bool:
    """Whether the function at this line takes at least two values, gives nothing back, and stores nothing."""
    for function in _functions(tree, path):
        if function.line <= line <= function.line + function.text.count("\n"):
            returns = any(each.kids[0] for each in function.all("return"))
            stores = any(each.kids[0].kind in ("attr", "index") for each in function.all("assign"))
            return len(function.kids[0].kids) >= 2 and not returns and not stores
    return False


def takes_cases_from(tree: Tree, test_file: str, path: str) -> bool:
    """Whether the tests loop over a table in a file that holds no function."""
    side = Side(tree)
    tables = re.findall(_ASSIGNED_AT_THE_TOP, side.text(path) or "")
    if not tables or _functions(tree, path):
        return False
    name = f"(?:\\w+\\.)?(?:{'|'.join([*tables, re.escape(posixpath.basename(path).partition('.')[0])])})\\b"
    loops = rf"\bfor\b.*\b(?:in|of) {name}|\b(?:parametrize|each)\(.*\b{name}|\b{name}\.forEach\("
    return re.search(loops, side.text(test_file) or "") is not None


def _functions(tree: Tree, path: str) -> list[Node]:
    module = Side(tree).module(path)
    return module.functions(module.root) if module else []
