"""Chores: code that only logs, waits, reports on itself or opens a port, and that tests may honestly be spared.

A function or variable of the project is judged by what it does, whatever it is called. Only the names that a library
gives are taken at their word. Anything not known to be a chore is work.
"""

from collections.abc import Iterable

from mulligan.detect.source.errors import is_logging
from mulligan.detect.source.project import Project
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, root_of, shape, statement_of, statements
from mulligan.detect.syntax.places import function_of, owner_of
from mulligan.detect.syntax.scope import SELVES, Module, parameters, variable
from mulligan.knowledge.identifiers import first_word, has_word

_LIBRARIES = vocabulary("""
    logging logger log loguru structlog logrus zap slog tracing winston pino morgan console warnings colorama tqdm
    sentry telemetry opentelemetry metrics statsd prometheus analytics dotenv
""")
_MESSAGES = vocabulary("""
    print printf println eprintln fprintf fprintln puts log logf warn warnf warning debug debugf trace info infof
""")
_LOGGER_ONLY = vocabulary("error errorf exception set writeline")  # a message only on something that logs
_WAITS_OR_LISTENS = vocabulary("sleep listen serve start")
_MATHS = vocabulary("math cmath numpy np torch")  # whose `log` is another matter
_INERT = vocabulary("getenv get getattr upper lower format str int float")
_LEVELS = vocabulary("silent trace debug info warn warning error critical fatal")
_OPTIONS = vocabulary("log logger logging silent quiet debug verbose color colour colors progress")
_MAX_STEPS = 400


class Chores:
    """Answers one question: make another for the next."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._seen: set[Node] = set()

    def decided_by(self, module: Module, choice: Node) -> bool:
        """Whether chores are all that depends on which way a choice goes."""
        statement = statement_of(choice)
        if statement is not choice:  # a choice between values
            return self._is_option(module, choice) or _is_level(choice) or self.is_chore(module, statement)
        steps = [step for arm in choice.kids for step in statements(arm.kids[1])]
        if not choice.all("return", "jump"):
            return bool(steps) and self._are_chores(module, steps)
        steps += _after(choice)
        results = [step for step in steps if step.kind == "return"]
        if steps[-1].kind == "return" and len(results) > 1 and _agree(results):
            steps = [step for step in steps if step not in results]
        return self._are_chores(module, steps)

    def is_chore(self, module: Module, node: Node) -> bool:
        if node in self._seen:
            return True  # it is being judged, or was found to be one
        self._seen.add(node)
        if len(self._seen) > _MAX_STEPS:
            return False
        match node.kind:
            case "call":
                return self._is_chore_call(module, node)
            case "assign":
                return self._is_chore_assignment(module, node)
            case "return":
                return self.is_chore(module, node.kids[0]) if node.kids[0].kind == "call" else _is_null(node.kids[0])
            case "block":
                return self._are_chores(module, statements(node))
            case "choice" | "try":
                return self._are_chores(module, node.kids)
            case "arm" | "catch" | "each":
                return self.is_chore(module, node.kids[-1])
            case "function":
                return bool(statements(node.kids[1])) and self.is_chore(module, node.kids[1])
        return node.kind in ("jump", "import")

    def _are_chores(self, module: Module, nodes: Iterable[Node]) -> bool:
        return all(self.is_chore(module, node) for node in nodes)

    def _is_chore_call(self, module: Module, call: Node) -> bool:
        if call.value == "use" and len(call.kids) == 2:  # app.use(morgan("dev"))
            return call.kids[1].kind == "call" and self.is_chore(module, call.kids[1])
        sounds_so = _sounds_like_a_chore(module, call)
        if definitions := self._definitions(module, call, of_any_object=sounds_so):
            return all(self.is_chore(home, function) for home, function in definitions)
        return sounds_so

    def _definitions(self, module: Module, call: Node, *, of_any_object: bool) -> list[tuple[Module, Node]]:
        """The project's functions that a call may run. The class of an object is not known, so any may be meant."""
        receiver = call.kids[0]
        if not receiver or receiver.value in SELVES:
            if (function := module.function(call.value, call)) is not None:
                return [(module, function)]
            found = self._project.functions(module.full_name(call).rpartition(".")[2], module.language)
            return [(home, function) for home, function in found if bool(owner_of(function)) == bool(receiver)]
        if not of_any_object or _goes_to_a_logger(module, call):
            return []
        return self._project.functions(call.value, module.language)

    def _is_chore_assignment(self, module: Module, assignment: Node) -> bool:
        """It sets up a library of chores, or a variable that only chores read."""
        target, value = assignment.kids
        if value.kind == "import" or (target.kind == "attr" and _is_of_library(module, target)):
            return True
        if not self._are_chores(module, [call for call in value.all("call") if call.value not in _INERT]):
            return False
        reads = _reads_of(module, target)
        return bool(reads) and self._are_chores(module, map(statement_of, reads))

    def _is_option(self, module: Module, value: Node) -> bool:
        """As in `Fastify({logger: value})`, where a library gives the option its meaning."""
        pair, call = value.parent, value.within("call")
        if pair is None or pair.kind != "pair" or call is None or not has_word(pair.kids[0].text, _OPTIONS):
            return False
        return not self._project.defines(call.value, module.language)


def _sounds_like_a_chore(module: Module, call: Node) -> bool:
    name, verb = module.full_name(call), first_word(call.value)
    if first_word(name) in _MATHS:
        return False
    if is_logging(call) and (
        verb in _MESSAGES or verb in _LOGGER_ONLY or has_word(name, ("stdout", "stderr", "console"))
    ):
        return True
    return verb in _WAITS_OR_LISTENS or _is_of_library(module, call)


def _goes_to_a_logger(module: Module, call: Node) -> bool:
    receiver = module.full_name(call.kids[0])
    is_message = call.value.lower() in _MESSAGES | _LOGGER_ONLY and has_word(receiver, _LIBRARIES)
    return is_message or receiver.partition(".")[0] in ("logging", "console")


def _is_of_library(module: Module, node: Node) -> bool:
    """The chain starts at a library of chores, and not at a parameter or a value that is named like one."""
    origin = module.full_name(node).partition(".")[0]
    root = root_of(node)
    functions = [outer for outer in root.above() if outer.kind == "function"]
    is_parameter = any(origin in parameters(function) for function in functions)
    is_own_value = origin == root.value and any(not source.all("import", "call") for source in module.sources(root))
    return has_word(origin, _LIBRARIES) and not is_parameter and not is_own_value


def _reads_of(module: Module, target: Node) -> list[Node]:
    name, function = variable(target), function_of(target)
    if not name:
        return []
    is_local = target.kind == "name" and not name.startswith(("@", "$"))
    scopes = [function] if function and is_local else [module.root]
    for scope in scopes:  # which grows
        scopes += module.functions(scope)
    uses = [node for scope in scopes for node in scope.all("name", "attr") if variable(node) == name]
    return [use for use in uses if _is_read(use)]


def _is_read(use: Node) -> bool:
    is_set = use.parent is not None and use.parent.kind == "assign" and use.parent.kids[0] is use
    is_declared = use.parent is not None and use.parent.parent is not None and use.parent.parent.kind == "function"
    return not is_set and not is_declared


def _after(statement: Node) -> list[Node]:
    """What the function would still do if it did not leave here."""
    later: list[Node] = []
    for node in (statement, *statement.above()):
        if node.kind == "function":
            break
        if node.parent is not None and node.parent.kind == "block":
            later += [step for step in statements(node.parent) if step.start >= node.end]
    return later


def _agree(results: list[Node]) -> bool:
    """The same variable or constant either way, or a level of logging either way."""
    values = [result.kids[0] for result in results]
    same = len(set(map(shape, values))) == 1 and values[0].kind in ("name", "const")
    return same or all(map(_is_level, values))


def _is_level(value: Node) -> bool:
    if value.kind == "choice":
        return all(arm.kids[1].kids and _is_level(arm.kids[1].kids[-1]) for arm in value.kids)
    return value.kind in ("const", "attr") and str(value.value).lower() in _LEVELS and not variable(value)


def _is_null(value: Node) -> bool:
    return not value or (value.kind == "const" and value.value is None)
