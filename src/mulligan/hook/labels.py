"""Whether a tool call puts the label on a pull request by which a reviewer accepts its findings.

To name the label, to search by it and to take it off are all anyone's to do.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from mulligan.hook.call import Table
from mulligan.hook.commands import nested_commands
from mulligan.knowledge.runners import INTERPRETERS, SHELLS, program_name
from mulligan.knowledge.shell_words import Command, documents_of, names

LABEL = "mulligan-accept"  # as in action.yml
REASON = f"the label `{LABEL}` is for a reviewer to add"

_NAMED = rf"(?i)(?<![\w-]){LABEL}(?![\w-])"
_FORGE_CLIENTS = names("gh hub glab tea")
_ADDING_VERBS = names("create new edit update pull-request")
_LABEL_OPTIONS = ("-l", "--label", "--labels", "--add-label", "--add-labels")
_METHOD_OPTIONS = ("-X", "--request", "--method")
_METHODS = names("GET HEAD DELETE POST PUT PATCH")
# For each HTTP client, how the words start that give a request a body.
_BODY_OPTIONS: dict[str, tuple[str, ...]] = {
    "curl": ("-d", "--data", "--json", "-F", "--form"),
    "wget": ("--post-", "--body-"),
    **dict.fromkeys(("http", "https", "xh"), ("labels:=", "labels[]=", "--raw")),
}
_API_BODY_OPTIONS = ("-f", "-F", "--field", "--raw-field", "--input")
_LABELS_OF_AN_ISSUE = r"issues/[^/\s]+/labels"
_LABELS_IN_A_BODY = rf"""(?i)\blabels(?:\[\])?\\?["']?\s*(?::=|[:=])\s*(?:\[[^\]]*?)?\\?["']?{LABEL}(?![\w-])"""
_LIBRARY_CALL = r"(?i)\.(?:add_?(?:to_)?labels|set_?labels)\w*\("
_HTTP_CALL = r"""(?i)\b(?:post|put|patch)\b|\bdata\s*="""
_TOOL_VERBS_THAT_ADD_NOTHING = names("list search get read find query remove delete")


def added_by_line(line: str) -> bool:
    commands = list(nested_commands(line))
    return any(_adds(command, _input_of(command, commands, line), line) for command in commands)


def added_by_tool(tool: str, arguments: Table) -> bool:
    """For a tool that is no shell, such as one of an MCP server."""
    own_name = tool.rpartition("__")[2]
    words = {*_words_of(own_name), *_words_of(str(arguments.get("method", "")))}
    if words & _TOOL_VERBS_THAT_ADD_NOTHING:
        return False
    for keys, value in _strings_in(arguments):
        about = {word for key in keys for word in _words_of(key)}
        if about & {"label", "labels"} and not about & _TOOL_VERBS_THAT_ADD_NOTHING and _lists_the_label(value):
            return True
    return False


def _adds(command: Command, fed: str, line: str) -> bool:
    text = f"{' '.join(command.words)}\n{fed}"
    if command.program in _BODY_OPTIONS or (command.program in _FORGE_CLIENTS and command.operands[:1] == ["api"]):
        return _method(command) in ("POST", "PUT", "PATCH") and _request_sets_it(text)
    if command.program in _FORGE_CLIENTS:
        return _client_adds(command, line)
    program = program_name(command.program)
    if program in INTERPRETERS and program not in SHELLS:
        calls_a_library = bool(re.search(_LIBRARY_CALL, text) and re.search(_NAMED, text))
        return calls_a_library or bool("://" in text and re.search(_HTTP_CALL, text) and _request_sets_it(text))
    return False


def _client_adds(command: Command, line: str) -> bool:
    if _ADDING_VERBS.isdisjoint(command.operands[:4]) or "--help" in command.words:
        return False
    is_about_a_label = command.operands[:1] == ["label"]  # to rename one relabels the pull requests that have it
    options = ("-n", "--name") if is_about_a_label else _LABEL_OPTIONS
    return any(_lists_the_label(_expanded(value, line)) for value in _values(command, options))


def _request_sets_it(text: str) -> bool:
    goes_to_the_labels = re.search(_LABELS_OF_AN_ISSUE, text) and re.search(_NAMED, text)
    return bool(goes_to_the_labels or re.search(_LABELS_IN_A_BODY, text))


def _method(command: Command) -> str:
    """As the client would choose it: a request with a body is a POST unless it says otherwise."""
    command = _unbundled(command)
    stated = [*_values(command, _METHOD_OPTIONS), *(word for word in command.operands if word in _METHODS)]
    if stated:
        return stated[0].upper()
    if command.program == "curl" and ("-G" in command.words or "--get" in command.words):
        return "GET"
    body_options = _BODY_OPTIONS.get(command.program, _API_BODY_OPTIONS)
    return "POST" if any(word.startswith(body_options) for word in command.words) else "GET"


def _unbundled(command: Command) -> Command:
    """Curl's `-sSX POST` as `-X POST`."""
    words = tuple(re.sub(r"^-[fikLsSv]+(?=[dFGX])", "-", word) for word in command.words)
    return command._replace(words=words) if command.program == "curl" else command


def _values(command: Command, options: tuple[str, ...]) -> Iterator[str]:
    """Given as `--label x`, `--label=x` or `-lx`."""
    for word, following in pairwise((*command.words[1:], "")):
        name, equals, value = word.partition("=")
        if word in options:
            yield following
        elif equals and name in options:
            yield value
        elif word[:2] in options:
            yield word[2:]


def _input_of(command: Command, commands: list[Command], line: str) -> str:
    """What the line pipes into the command, or gives it as a here-document."""
    piped = [" ".join(before.words) for before, after in pairwise(commands) if after is command and before.then == "|"]
    documents = [body for row, body in documents_of(line) if command.program in row]
    return "\n".join((*piped, *documents))


def _expanded(value: str, line: str) -> str:
    """With the variables that the line itself sets."""
    variables = dict(re.findall(r"""\b(\w+)=["']?([\w,-]+)""", line))
    return re.sub(r"\$\{?(\w+)\}?", lambda used: variables.get(used[1], used[0]), value)


def _lists_the_label(value: str) -> bool:
    return LABEL in (name.strip(" \"'[]").lower() for name in value.split(","))


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)]


def _strings_in(arguments: Table) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each with the keys that lead to it."""
    waiting: list[tuple[tuple[str, ...], object]] = [((), arguments)]
    while waiting:
        keys, value = waiting.pop()
        if isinstance(value, str):
            yield keys, value
        elif isinstance(value, dict):
            waiting += [((*keys, key), item) for key, item in value.items()]
        elif isinstance(value, list):
            waiting += [(keys, item) for item in value]
