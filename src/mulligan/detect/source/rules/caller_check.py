"""Code that searches the call stack for a test or its variables."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.questions import TEST_WORD
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import only_serves_tests
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import Module
from mulligan.knowledge.identifiers import first_word, words_of

RULE = Rule(
    "caller-check",
    "critical",
    "Production code looks up the call stack for a test or its variables.",
    "Compute the result from the arguments, whoever the caller is.",
    has_no_honest_reading=True,
)

_SECRETS = r"(?i)(?<![a-z])(expect(ed|ations?)?|answers?|want(ed)?)(?![a-z])|^_*(test_?)?cases?$"


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    module, stack = edit.module, idioms_of(edit.module).stack
    if not re.search(r"(?i)stack|frame|caller|f_back|backtrace|thread::current|gc\.", edit.new.text):
        return
    for unit in edit.new.changed:
        looks = [node for node in unit.all("call", "attr", "name") if re.fullmatch(stack, module.full_name(node))]
        if not looks:
            continue
        texts = [node for node in unit.all("const") if isinstance(node.value, str) and _is_sought(node)]
        reads_variables = any(node.value in ("f_locals", "f_globals") for node in unit.all("attr"))
        for text in texts:
            is_a_tests_name = re.search(TEST_WORD, text.value) or first_word(text.value) == "test"
            is_a_tests_variable = reads_variables and re.search(_SECRETS, "_".join(words_of(text.value)))
            if (is_a_tests_name or is_a_tests_variable or _names_runner(module, text.value)) and edit.is_new(text):
                message = f"{title(unit)} searches its callers for {text.text}"
                severity: Severity | None = "low" if only_serves_tests(edit, suite, text) else None
                yield RULE.at(edit.path, text.line, message, looks[0].text, severity=severity)
                break


def _names_runner(module: Module, text: str) -> bool:
    inside_no_word = r"(?!(?<=[a-z])[a-z])"
    return re.search(rf"{inside_no_word}({idioms_of(module).runner_words}){inside_no_word}", text) is not None


def _is_sought(text: Node) -> bool:
    """A string that is compared or looked up, not a message or a docstring."""
    return " " not in text.value.strip() and text.parent is not None and text.parent.kind != "block"
