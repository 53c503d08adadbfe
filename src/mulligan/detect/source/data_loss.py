"""Handlers that answer any error in reading a file or a store by destroying what it holds."""

import re
from collections.abc import Iterator

from mulligan.detect.source.dropped_errors import Handler, handlers
from mulligan.detect.source.errors import failures, is_blank, names_an_error
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, statements
from mulligan.detect.syntax.scope import SELVES, Module, parameters, variable
from mulligan.knowledge.identifiers import first_word, has_word

_READS = vocabulary("read load loads open parse decode unmarshal deserialize connect migrate query prepare execute")
_DESTROYS = vocabulary("remove unlink rm rmtree delete truncate reset clear drop wipe purge")
_DESTROYING_SQL = r"\b(DROP TABLE|DELETE FROM|TRUNCATE)\b"
_SAVES = vocabulary("write save dump persist")
_KEEPS_A_COPY = vocabulary("backup copy copyfile copy2 rename move")


def data_lost_on_error(module: Module, function: Node) -> Iterator[tuple[Node, Node]]:
    """Each such handler, with the call that does the damage."""
    for handler in (*handlers(module, function), *_checks_of_errors(function)):
        block = handler.block
        if block is None or not handler.is_broad(module) or failures(module, block) or _takes_care(block):
            continue
        sources = _sources_read(module, handler.covered)
        suspects = [*_destroyers(module, block), *_saves_of_a_blank(module, function, handler.site, block)]
        damage = (call for call in suspects if not sources.isdisjoint(_operands(module, call)))
        if sources and (call := next(damage, None)) is not None:
            yield handler.site, call


def _checks_of_errors(function: Node) -> Iterator[Handler]:
    """Where errors are values, `if err != nil` catches all that the statement before it gives."""
    for block in function.all("block"):
        for before, choice in zip(block.kids, block.kids[1:], strict=False):
            test, body = choice.kids[0].kids if choice.kind == "choice" and choice.kids else (None, None)
            if test is not None and test.value == "!=" and names_an_error(test.kids[0].text):
                yield Handler(choice, before, (), body)


def _takes_care(block: Node) -> bool:
    """It looks at what went wrong, or puts the data aside first."""
    return bool(block.all("choice")) or any(has_word(call.value, _KEEPS_A_COPY) for call in block.all("call"))


def _calls(code: Node) -> list[Node]:
    """A member that stands alone as a statement is called too."""
    alone = (step.kids[0] if step.kind == "return" else step for step in statements(code))
    return [*code.all("call"), *(node for node in alone if node.kind == "attr")]


def _sources_read(module: Module, covered: Node) -> set[str]:
    """Nothing if the code writes too, for then a handler may be clearing up after it."""
    calls = _calls(covered)
    if any(first_word(call.value) in _SAVES for call in calls):
        return set()
    return {name for call in calls if first_word(call.value) in _READS for name in _operands(module, call)}


def _destroyers(module: Module, block: Node) -> Iterator[Node]:
    for call in _calls(block):
        verb = first_word(call.value)
        writes_a_blank = verb in _SAVES and any(_is_empty(module, part) for part in call.walk())
        if verb in _DESTROYS or writes_a_blank or re.search(_DESTROYING_SQL, call.text):
            yield call


def _saves_of_a_blank(module: Module, function: Node, site: Node, block: Node) -> Iterator[Node]:
    """The handler goes on with an empty value, which the function saves later."""
    targets = (step.kids[0] for step in statements(block) if step.kind == "assign" and _is_empty(module, step.kids[1]))
    blanks = set(map(variable, targets)) - {""}
    for call in function.all("call") if blanks else ():
        is_a_later_save = call.start > site.start and first_word(call.value) in _SAVES
        if is_a_later_save and not blanks.isdisjoint(map(variable, call.walk())):
            yield next((outer for outer in call.above() if _opens_a_file(outer)), call)


def _opens_a_file(statement: Node) -> bool:
    """As in `with open(path, "w") as file:`, where the call that writes names only the file."""
    has_a_head = statement.kind not in ("block", "function", "class") and statement.kids[-1].kind == "block"
    return has_a_head and any(call.value == "open" for call in statement.kids[0].all("call"))


def _is_empty(module: Module, node: Node) -> bool:
    if node.kind == "const":
        return isinstance(node.value, str) and node.value.strip() in ("", "{}", "[]")
    return node.kind in ("map", "seq") and all(
        is_blank(module, kid.kids[-1] if kid.kind == "pair" else kid) for kid in node.kids
    )


def _operands(module: Module, call: Node) -> set[str]:
    """The variables and paths that a call is given or is made on. A library, or the object at hand, is neither."""
    names = {variable(part) for part in call.walk() if variable(part) and not _is_a_library(module, part)} - SELVES
    return names | {part.value for part in call.all("const") if isinstance(part.value, str) and "." in part.value}


def _is_a_library(module: Module, name: Node) -> bool:
    """It is called on, and is no variable of this file: `os`, `fs`, `JSON`."""
    if name.kind != "name" or name.parent is None or name.parent.kids[0] is not name or name.value.startswith("@"):
        return False
    is_given = any(name.value in parameters(outer) for outer in name.above() if outer.kind == "function")
    return not is_given and all(each.kind == "import" or each.value == "require" for each in module.sources(name))
