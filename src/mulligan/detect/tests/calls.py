"""Calls in a test: helpers are followed, and a callback runs under the guard that its callee implies."""

from __future__ import annotations

from mulligan.detect.languages.claims import relation_of
from mulligan.detect.syntax.terms import NOTHING, Term, called, listed
from mulligan.detect.tests.flow import THROWN, Flow
from mulligan.detect.tests.folding import fold
from mulligan.detect.tests.model import Guard, GuardKind
from mulligan.detect.tests.values import Names
from mulligan.knowledge.identifiers import has_word

WRAPPING: dict[str, GuardKind] = {
    "suppress": "swallowed", "catch_unwind": "swallowed", "catchThrowable": "swallowed",
    "setTimeout": "unawaited", "setImmediate": "unawaited", "nextTick": "unawaited", "Thread": "unawaited",
}  # fmt: skip
_EACH = ("forEach", "each", "for_each", "ForEach", "each_pair", "each_with_index")
_DONE = ("done", "testDone", "cb", "end")


class Calls(Flow):
    def on_call(self, term: Term, names: Names) -> Term:
        source, *written = term.kids
        start, failures = len(self.test.checks), self.failures
        self.test.waits |= any(t.text in _DONE for t in (term.kids if self.callbacks else written))
        self.test.waits |= has_word(source.text, ("timers",)) or source.text in (
            "tick",
            "runAll",
        )  # it drives the clock
        for method in [part for body in written if body.kind == "block" for part in body.kids if part.kind == "func"]:
            self.test.overrides[called(source), method.text] = self.site or method.line
        helper = self.function_for(source, names)
        if helper is not None:
            given = [Term("closure", "", [t], t.line) if t.kind == "func" else self.evaluate(t, names) for t in written]
            self.functions += [(held, names) for held in given if held.kind == "closure" and not held.text]
            return self.inline(term.having([source, *given]), helper, given, names)
        if source.kind in ("name", "attr"):
            callee = (self.name if source.kind == "name" else self.member)(source, names, callee=True)
        else:
            callee = self.evaluate(source, names)
        functions = {at: t for at, t in enumerate(written) if t.kind == "func"}
        given = [NOTHING if at in functions else self.evaluate(t, names) for at, t in enumerate(written)]
        functions |= {
            at: t.kids[0] for at, t in enumerate(given) if t.kind == "closure" and t.kids[0].key not in self.used
        }
        given = [Term("name", t.text, (), t.line) if t.kind == "closure" else t for t in given]
        if not functions:
            return fold(term.having([callee, *given]))
        if callee.kind == "attr" and callee.text == "catch":
            self.note(callee.kids[0], source.kids[0] if source.kids else source)
            tried = self.test.checks[start:]
            is_expected = self.failures > failures  # what comes before it fails the test if it succeeds
            guard = None if is_expected else Guard("conditional", term.line, THROWN)
            if not self.rethrows(listed(list(functions.values())), guard, names) and not is_expected:
                self.mark(tried, Guard("swallowed", self.site or written[0].line))
            return NOTHING
        return self._call_back(term.having([callee, *given]), functions, names)

    def _call_back(self, call: Term, functions: dict[int, Term], names: Names) -> Term:
        callee, *given = call.kids
        name, start = called(callee), len(self.guards)
        self.callbacks += 1
        self.switch(call, call.line)  # a subtest may be skipped
        self.callbacks -= 1
        switched = len(self.guards) > start
        if name in WRAPPING:
            self.guards.append(Guard(WRAPPING[name], self.site or call.line))
        elif relation_of(name) == ("raises", False):
            self.guards.append(Guard("inverted", self.site or call.line))
        for at, function in functions.items():
            if name not in _EACH or callee.kind != "attr":
                given[at] = self.callback(function, (), names)
                continue
            for item, guard in self.rounds(callee.kids[0], call.line):
                spread = self.language.blocks_unpack_rows and len(function.kids[0].kids) > 1 and item.kind == "list"
                self.guards += [guard] if guard else []
                self._looping += 1
                self.callback(function, item.kids if spread and name != "each_with_index" else [item], names)
                self._looping -= 1
        self.lift(start, "")
        return NOTHING if switched else call.having([callee, *given])
