"""Fills in a test's expressions: variables, constants, aliases, and the helpers that test code defines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from mulligan.detect.syntax.amounts import one_of
from mulligan.detect.syntax.terms import LITERALS, NOTHING, Term, dotted, keyed, listed
from mulligan.detect.tests.folding import fold

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.languages.outline import Scope
    from mulligan.detect.tests.files import CodeFile, Library
    from mulligan.detect.tests.model import Test

Names = dict[str, Term]

_FRAMEWORKS = ("pytest", "unittest", "assert")
_MAX_CALLS = 4  # helpers inside helpers
_MAX_DEPTH = 60


class Helper:
    """A definition in test code, and where its own names are looked up."""

    def __init__(self, term: Term, file: CodeFile, scope: Scope) -> None:
        self.term, self.file, self.scope = term, file, scope


class Values(ABC):
    def __init__(self, library: Library, file: CodeFile, scope: Scope, test: Test) -> None:
        self.library, self.file, self.scope, self.test = library, file, scope, test
        self.language = file.language
        self.fuel = 80_000  # once it is spent, loops are no longer unrolled nor helpers followed
        self.site = 0  # while inside a helper, the line of the test that called it
        self.returned: list[Term] = []
        self.used: set[int] = set()  # the keys of the local functions that were called or passed on
        self._active: list[str] = []
        self._helpers: dict[tuple[str, int, str, str], Helper | None] = {}
        self._constants: dict[int, Term] = {}

    @abstractmethod
    def evaluate(self, term: Term, names: Names) -> Term: ...

    @abstractmethod
    def run_body(self, function: Term, names: Names, ends: Sequence[str]) -> Term: ...

    def helper(self, name: str, owner: str = "") -> Helper | None:
        key = self.file.path, id(self.scope), name, owner
        if key not in self._helpers:
            own = owner in ("", "self", "this", "cls", "s", "suite")
            node = next((s.definitions[name] for s in self.scope.outwards() if own and name in s.definitions), None)
            found = (
                (self.file, node, self.scope) if node else self.library.helper(self.file, name, "" if own else owner)
            )
            if found:
                term = found[0].term(found[1])
                term = term.kids[1] if term.kind == "assign" and term.kids[1].kind == "func" else term
            self._helpers[key] = Helper(term, found[0], found[2]) if found else None
        return self._helpers[key]

    def name(self, term: Term, names: Names, *, callee: bool = False) -> Term:
        if term.text in names:
            return names[term.text]
        helper = self.helper(term.text)
        if helper is None:
            return self._imported(term)
        if helper.term.kind != "func":
            return self.constant(term, helper)
        return self.inline(term, helper, (), names) if self.language.bare_names_are_calls and not callee else term

    def _imported(self, term: Term) -> Term:
        """The name as its module has it, so that an alias hides nothing."""
        module, member = self.file.outline.imports.get(term.text, ("", ""))
        package = module.removeprefix("node:").partition(".")[0].partition("/")[0]
        if package in _FRAMEWORKS:
            root = Term("name", package, (), term.line)
            return Term("attr", member, [root], term.line) if member not in ("", "strict") else root
        if member == "skip" and "test" not in module:
            return Term("attr", member, [Term("name", module)], term.line)
        return Term("name", member, (), term.line) if member else term

    def constant(self, term: Term, helper: Helper) -> Term:
        key = hash((helper.term.key, term.text))
        if key not in self._constants and len(self._active) < 8:
            self._constants[key] = term  # for a definition that mentions itself
            outer, names = (self.file, self.scope), Names()
            self.file, self.scope = helper.file, helper.scope
            self._active.append(term.text)
            value = self.evaluate(helper.term, names)
            self._active.pop()
            self.file, self.scope = outer
            if helper.term.kind == "assign":
                value = names.get(term.text) or (next(iter(names.values())) if len(names) == 1 else term)
            if value.kind in LITERALS and helper.file.reassigns(term.text):
                value = Term("variable", term.text, [value], value.line)
            is_taken_by_name = (value.kind, value.text) == ("attr", term.text)  # const { expect } = chai.use(more)
            self._constants[key] = term if value is NOTHING or is_taken_by_name else value
        return self._constants.get(key, term)

    def member(self, term: Term, names: Names, *, callee: bool = False) -> Term:
        owner = term.kids[0]
        if (path := dotted(term)) in names:
            return names[path]
        if owner.kind == "name" and owner.text not in names and not callee:
            helper = self.helper(term.text, owner.text)
            if helper and helper.term.kind == "assign":
                return self.constant(term, helper)
        value = term.having([self.evaluate(owner, names)])
        return value if callee and not keyed(value.kids, term.text) else fold(value)

    def function_for(self, callee: Term, names: Names) -> Helper | None:
        """The function of the test code that this calls, if it is one."""
        if callee.kind == "name" and callee.text in names:
            held = names[callee.text]
            return Helper(held.kids[0], self.file, self.scope) if held.kind == "closure" else None
        if callee.kind == "name":
            helper = self.helper(callee.text)
        elif callee.kind == "attr" and callee.kids[0].kind == "name" and callee.kids[0].text not in names:
            helper = self.helper(callee.text, callee.kids[0].text)
        else:
            return None
        return helper if helper and helper.term.kind == "func" else None

    def inline(self, call: Term, helper: Helper, given: Sequence[Term], names: Names) -> Term:
        label = helper.term.text or dotted(call)
        if label in self._active or len(self._active) >= _MAX_CALLS or self.fuel < 0:
            return call
        self.test.own.add(label)
        self.used.add(helper.term.key)
        outer = self.file, self.scope, self.site, self.returned
        inside = dict(names)
        self.file, self.scope, self.site, self.returned = helper.file, helper.scope, self.site or call.line, []
        self._active.append(label)
        checks, steps = len(self.test.checks), len(self.test.steps)
        self.pass_arguments(helper.term, given, inside)
        self.run_body(helper.term, inside, ("function",))
        self._active.pop()
        returned = self.returned
        for check in self.test.checks[checks:] if returned or self.test.steps[steps:] else ():
            check.set_up = label
        self.file, self.scope, self.site, self.returned = outer
        names.update({key: value for key, value in inside.items() if "." in key or key.startswith("@")})
        if len(returned) == 1 and returned[0].depth < _MAX_DEPTH:
            return returned[0]
        return (one_of(call, returned) or call) if returned else NOTHING

    def pass_arguments(self, function: Term, given: Sequence[Term], names: Names) -> None:
        plain = [term for term in given if term.kind != "pair"]
        for at, parameter in enumerate(parameters_of(function)):
            target, default = parameter.kids if parameter.kind == "pair" else (parameter, NOTHING)
            value = plain[at] if at < len(plain) else keyed([t for t in given if t.kind == "pair"], target.text)
            if value is None and target.kind not in ("name", "key", "map", "list"):
                continue
            if target.kind not in ("name", "key", "map", "list") and target.kids:  # *rest
                target, value = target.kids[0], listed(plain[at:])
            self.bind(target, value or self.evaluate(default, names), names)

    def bind(self, target: Term, value: Term, names: Names) -> None:
        if target.kind in ("name", "key", "attr"):
            name = dotted(target) if target.kind == "attr" else target.text
            if value is NOTHING or value.depth > _MAX_DEPTH:
                names[name] = Term("name", target.text, (), target.line)
            else:
                names[name] = value
        elif target.kind == "list":
            fits = value.kind == "list" and len(value.kids) >= len(target.kids)
            for at, kid in enumerate(target.kids):
                part = value if value is NOTHING else Term("attr", str(at), [value], value.line)
                self.bind(kid, value.kids[at] if fits else part, names)
        elif target.kind == "map":
            for key, kid in [pair.kids for pair in target.kids if pair.kind == "pair"]:
                self.bind(kid, value if value is NOTHING else fold(Term("attr", key.text, [value], value.line)), names)
        elif target.kind == "call" and len(target.kids) == 2:  # Some(x)
            self.bind(target.kids[1], value, names)


def parameters_of(function: Term) -> list[Term]:
    return [term for term in function.kids[0].kids if term.text not in ("self", "cls")] if function.kids else []
