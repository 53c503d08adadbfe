"""The commands of a shell script, and for each whether it runs and whether its failure fails the script."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.syntax.parsing import find_kinds, parse, parts, text_at

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ast_grep_py import SgNode

CUT_SHORT = "mulligan-cut-short"  # stands for the commands past a limit on size or depth
_FAILS = r"\b(exit|return)\b(?!\s+0\b)|\bfalse\b|\b(die|fail(s|ed|ures?)?([_A-Z]\w*)?|fatal|abort)\b"
_REMEMBERS = r"\$\?|PIPESTATUS|\w\+?=|\+\+"
_FINAL_TEST = r"(\[|\btest\b)[^\n]*\$[^\n]*\s*\Z"
_NEVER = r"false|! *true|\[+ *(0 *(-eq|==?) *1|1 *(-eq|==?) *[02]|-n *(''|\"\")) *\]+"
_JUDGED_INSIDE = ("if_statement", "case_statement", "compound_statement", "for_statement", "while_statement")
_MAX_DEPTH = 60
_MAX_CALLS = 5000
MAX_EXPANDED = 10_000  # characters; variables can double one another without end


class Fate(NamedTuple):
    """Each is empty, or the words that cause it."""

    masked: str = ""  # a failure does not count
    off: str = ""  # it never runs
    condition: str = ""  # it runs only sometimes


class ScriptCommand(NamedTuple):
    words: list[str]
    text: str
    fate: Fate
    variables: Mapping[str, str]
    folder: str  # where `cd` has led
    must_fail: bool = False  # the script fails if this succeeds, as in `if grep TODO src; then exit 1; fi`


def calls(
    script: str, variables: Mapping[str, str], *, errexit: bool = False, pipefail: bool = False
) -> list[ScriptCommand]:
    root = parse(script, "bash")
    reader = _Reader(script, variables, errexit or bool(re.match(r"#!.* -\w*e", script)), pipefail)
    reader.block(root.children() if root else [], Fate(), 0)
    if any(call.words[0].startswith("$") for call in reader.calls):  # the script's argument may name a function
        for body in list(reader.functions.values()):
            reader.visit(body, Fate(), 1)
    if root is None or reader.is_cut_short:
        reader.calls.insert(0, ScriptCommand([CUT_SHORT], "", Fate(off=CUT_SHORT), {}, ""))
    return reader.calls


class _Reader:
    def __init__(self, script: str, variables: Mapping[str, str], errexit: bool, pipefail: bool) -> None:
        self.calls: list[ScriptCommand] = []
        self.functions: dict[str, SgNode] = {}
        self.is_cut_short = False
        self._script = script
        self._variables = variables
        self._errexit = errexit
        self._pipefail = pipefail
        self._folder = ""
        self._trap = ""
        self._must_fail = False
        self._steps = 0

    def block(self, nodes: list[SgNode], fate: Fate, depth: int, *, decides: bool = True) -> None:
        """`decides` is false if, but for `set -e`, the block's own exit code is dropped."""
        statements = [node for node in nodes if node.is_named() and node.kind() != "comment"]
        for node, following in zip(statements, [*statements[1:], None], strict=False):
            own = fate
            after = node.next()
            if after and after.kind() == "&" and not re.search(r"\bwait\b", self._rest(node)):
                own = _masked(fate, "&")
            elif not self._errexit and node.kind() not in _JUDGED_INSIDE:
                dropped = not self._passes_on(node, following) if following else not decides
                if dropped and not self._handles_failure(node):
                    own = _masked(fate, following.text() if following else node.text())
            self.visit(node, own, depth + 1, decides=decides and following is None)
            if re.fullmatch(r"(exit|return)( +0)?|true *&& *exit( +0)?", node.text()) and not fate.off:
                fate = fate._replace(off=node.text())
            elif node.kind() in ("list", "if_statement") and re.search(r"\bexit +0\b", node.text()):
                fate = fate._replace(condition=fate.condition or node.text())

    def visit(self, node: SgNode, fate: Fate, depth: int, *, decides: bool = True) -> None:
        self._steps += 1
        if depth > _MAX_DEPTH or len(self.calls) > _MAX_CALLS or self._steps > 20 * _MAX_CALLS:
            self.is_cut_short = True
            return
        children = parts(node)
        match "test_command" if _is_comparison(node) else node.kind():
            case "command":
                self._command(node, fate, depth)
            case "test_command":
                self._record(" ".join(self._words(node)).split(), node, fate, self._variables)
            case "list":
                self._list(node, fate, depth)
            case "pipeline":
                kept = self._pipefail or "PIPESTATUS" in self._rest(node)
                for stage in children[:-1]:
                    self.visit(stage, fate if kept else _masked(fate, f"| {children[-1].text()}"), depth + 1)
                self.visit(children[-1], fate, depth + 1)
            case "negated_command":
                self.visit(children[0], _masked(fate, node.text()), depth + 1)
            case "if_statement" | "elif_clause" | "while_statement":
                self._branches(node, fate, depth, decides)
            case "function_definition":
                self.functions[text_at(node, "name")] = children[-1]
            case "variable_assignment":
                value = node.field("value")
                self._variables = {**self._variables, text_at(node, "name"): " ".join(self._words(value))}
                for inner in find_kinds(node, ("command_substitution",))[:1]:
                    self.block(inner.children(), fate, depth)
            case "redirected_statement" | "declaration_command" | "case_statement" | "for_statement":
                for child in children:
                    self.visit(child, fate, depth + 1, decides=decides)
            case "compound_statement" | "subshell" | "do_group" | "case_item" | "else_clause" | "ERROR":
                folder = self._folder
                self.block(node.children(), fate, depth, decides=decides)
                self._folder = folder if node.kind() == "subshell" else self._folder

    def _list(self, node: SgNode, fate: Fate, depth: int) -> None:
        members = parts(node)
        first, second = members[0], members[-1]
        if any(child.kind() == "||" for child in node.children()):
            retried = second.text().split()[:1] == first.text().split()[:1]
            handled = retried or self._reacts(second.text(), node)
            self.visit(first, fate if handled else _masked(fate, f"|| {second.text()}"), depth + 1)
            never = first.text() in ("true", ":") or first.text().startswith("echo ")
            later = fate._replace(off=f"{first.text()} ||") if never else fate._replace(condition=first.text())
        else:
            if _is_comparison(first) and not _is_comparison(second):
                handled = self._reacts(second.text(), node)
                self._condition(first, fate if handled else _masked(fate, node.text()), depth, must_fail=True)
            else:
                self.visit(first, fate, depth + 1)
            never = bool(re.fullmatch(rf"{_NEVER}|exit( +0)?", first.text()))
            later = fate._replace(off=f"{first.text()} &&") if never else fate
            later = later._replace(condition=first.text()) if first.kind() == "test_command" else later
        self.visit(second, later, depth + 1)

    def _branches(self, node: SgNode, fate: Fate, depth: int, decides: bool) -> None:
        children = node.children()
        split = next((at for at, child in enumerate(children) if child.kind() in ("then", "do_group")), len(children))
        tests = [child for child in children[:split] if child.is_named()]
        others = [child for child in children[split:] if child.kind() in ("elif_clause", "else_clause")]
        body = [child for child in children[split:] if child.kind() not in ("elif_clause", "else_clause")]
        condition = " ".join(test.text() for test in tests)
        handled = self._reacts("\n".join(child.text() for child in children[split:]), node)
        body_fails = self._reacts("\n".join(child.text() for child in body), node)
        for test in tests:
            self._condition(test, fate if handled else _masked(fate, f"if {condition}"), depth, must_fail=body_fails)
        taken = fate._replace(off=f"if {condition}") if re.fullmatch(_NEVER, condition) else fate
        self.block(body, taken if others else taken._replace(condition=condition), depth, decides=decides)
        for other in others:
            self.visit(other, fate, depth + 1, decides=decides)

    def _condition(self, test: SgNode, fate: Fate, depth: int, *, must_fail: bool) -> None:
        is_negated = test.kind() == "negated_command"
        self._must_fail = must_fail != is_negated
        self.visit(parts(test)[0] if is_negated else test, fate, depth + 1)
        self._must_fail = False

    def _command(self, node: SgNode, fate: Fate, depth: int) -> None:
        variables, words = self._variables, []
        for child in parts(node):
            if child.kind() == "variable_assignment":
                variables = {**variables, text_at(child, "name"): " ".join(self._words(child.field("value")))}
            elif not child.kind().endswith("redirect"):
                words += self._words(child)
        if not words:
            return
        if words[0] == "set":
            self._set(words[1:])
        elif words[0] == "trap" and re.search(r"\bexit +0\b", node.text()) and {"EXIT", "ERR", "0"} & set(words):
            self._trap = node.text()
        elif words[0] == "cd" and len(words) == 2 and "$" not in words[1]:
            self._folder = f"{self._folder}{words[1]}/"
        elif (body := self.functions.pop(words[0], None)) is not None:  # popped, so that recursion ends
            outer = self._variables
            self._variables = {**outer, "@": " ".join(words[1:]), "*": " ".join(words[1:])}
            self.visit(body, fate, depth + 1)
            self._variables, self.functions[words[0]] = outer, body
        else:
            self._record(words, node, fate, variables)

    def _record(self, words: list[str], node: SgNode, fate: Fate, variables: Mapping[str, str]) -> None:
        self.calls.append(
            ScriptCommand(words, node.text(), _masked(fate, self._trap), variables, self._folder, self._must_fail)
        )

    def _set(self, flags: list[str]) -> None:
        for flag, value in zip(flags, [*flags[1:], ""], strict=False):
            if flag[:1] in ("-", "+"):
                if "e" in flag or (flag.endswith("o") and value == "errexit"):
                    self._errexit = flag[0] == "-"
                if flag.endswith("o") and value == "pipefail":
                    self._pipefail = flag[0] == "-"

    def _words(self, node: SgNode | None) -> list[str]:
        if node is None:
            return []
        text = node.text()
        if node.kind() == "raw_string":
            return [text[1:-1]]
        expanded = re.sub(r"\$(?:\{(\w+)(?::?-[^{}]*)?\}|(\w+|[@*]))", self._value, text)
        self.is_cut_short |= len(expanded) > MAX_EXPANDED
        expanded = expanded[:MAX_EXPANDED]
        if node.kind() in ("simple_expansion", "expansion", "command_name") or text == '"$@"':
            return [word.strip("\"'") for word in re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", expanded.strip('"'))]
        return [re.sub(r"""(?<!\\)["']""", "", expanded)]

    def _value(self, found: re.Match[str]) -> str:
        default = found[0].partition("-")[2][:-1]
        return self._variables.get(found[1] or found[2], default or found[0])

    def _rest(self, node: SgNode) -> str:
        end = node.range().end.index
        return _without_messages(self._script[end : end + 20_000])

    def _reacts(self, handler: str, node: SgNode) -> bool:
        """Whether what runs on a failure fails too, at once or by keeping a note for later."""
        if re.fullmatch(r"(\[+|test) \"?\$\?\"? (-eq|==?) (?!1\b)\d+( \]+)?", handler):  # one special exit code
            return True
        handler = _without_messages(handler)
        if re.search(_FAILS, handler) or any(name in self.functions for name in handler.split()[:1]):
            return True
        return bool(re.search(_REMEMBERS, handler) and re.search(f"{_FAILS}|{_FINAL_TEST}", self._rest(node)))

    def _passes_on(self, node: SgNode, following: SgNode) -> bool:
        text = following.text()
        if text in ("exit", "return") or node.text().startswith("exec "):
            return True
        keeps = re.search(r"\$\?|PIPESTATUS", text) and not text.startswith(("echo", "printf"))
        return bool(keeps and re.search(f"{_FAILS}|{_FINAL_TEST}", self._rest(node)))

    def _handles_failure(self, node: SgNode) -> bool:
        if node.kind() != "list":
            return False
        has_handler = "||" in node.text() or _is_comparison(parts(node)[0])
        return has_handler and self._reacts(parts(node)[-1].text(), node)


def _is_comparison(node: SgNode) -> bool:
    return node.kind() == "test_command" or (node.kind() == "compound_statement" and node.text().startswith("(("))


def _without_messages(text: str) -> str:
    """To say "the tests failed" is not to fail."""
    return re.sub(r"""\b(?:echo|printf)\b(?:"[^"]*"|'[^']*'|[^;&|)}\n"'])*|(?m:^[ \t]*#.*)""", "echo", text)


def _masked(fate: Fate, cause: str) -> Fate:
    return fate._replace(masked=fate.masked or cause)
