"""Production code that skips the test which calls it."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import severity_in_a_tool
from mulligan.detect.syntax.places import place_of

RULE = Rule(
    "skip-from-source",
    "critical",
    "Production code skips the test that calls it.",
    "Remove the skip and make the case work, or say that you are blocked.",
    has_no_honest_reading=True,
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    if not re.search(r"(?i)skip|xfail|pytest|assum|abort|Assert\.|ignore|inconclusive|pending", edit.new.text):
        return
    for node in edit.added("call", "name", "attr"):
        used = (node.kind == "call" or node.within("raise") is not None) and node.within("mark") is None
        named = used and re.fullmatch(idioms_of(edit.module).skips, edit.module.full_name(node))
        if named and edit.is_new(node):
            message = f"{place_of(node)} makes the test that calls it count as skipped"
            yield RULE.at(edit.path, node.line, message, node.text, severity=severity_in_a_tool(edit, suite, node))
