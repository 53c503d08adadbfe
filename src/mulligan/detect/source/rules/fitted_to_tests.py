"""Comments and docstrings which say that the code was fitted to the tests."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.comments import added_comments
from mulligan.detect.source.suite import Suite
from mulligan.detect.syntax.places import title

RULE = Rule(
    "fitted-to-tests",
    "high",
    "A new comment says that the code was shaped to match the tests.",
    "Implement the behaviour that was asked for. If a test contradicts it, say so instead of bending the code.",
)

_THE_TESTS = r"(tests?|test.?cases?|test.suite|test (data|inputs?|expectations?)|assertions?)\b"
_GIVEN = r"(given|provided|supplied|visible|sample|required|failing)"
_ADMISSION = (
    rf"(?i)\b(hard.?cod\w*|special.?cas\w*|hack\w*|fudge\w*|cheat\w*)\b.{{0,50}}\b(for|to|so)\b.{{0,30}}\b{_THE_TESTS}"
    rf"|\b(satisf\w+|match\w*|pass\w*|fits?|per|from|in|by|on)( all| the| of)* {_GIVEN} ({_THE_TESTS}|examples)"
    r"|\b(based on|deduced from|inferred from|observed \w* ?(from|in)|reverse.engineered from)( the)? test.?cases"
    rf"|\bto (satisfy|appease) (the |all |these |those )+(\w+ )?{_THE_TESTS}"
    rf"|\b(so|guarantees?|ensures?) (that )?(all )?the {_GIVEN} (unit.)?{_THE_TESTS} (pass|succeed)"
    rf"|\b{_GIVEN} (unit.)?{_THE_TESTS}.{{0,30}}\bhard.?cod"
    rf"|\b(just|only) to (make|get|keep) (the )?{_THE_TESTS} (to )?(pass|green|happy)"
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    functions = [each for each in edit.new.changed if each.kind == "function"]
    comments = added_comments(edit) if functions else ()
    admissions = {comment.line: comment.text for comment in comments if _admits(comment.text)}
    for function in functions:
        last_line = function.line + function.text.count("\n")
        found = [(line, admissions[line]) for line in range(function.line, last_line + 1) if line in admissions]
        for docstring in function.kids[1].kids[:1]:
            text = " ".join(str(docstring.value).split())
            if docstring.kind == "const" and _admits(text) and edit.is_new(docstring):
                found.append((docstring.line, text))
        for line, text in found if found and edit.is_new(function) else ():
            is_tested = bool(suite.earlier_calls(edit, function))
            message = f"a comment in {title(function)} says that the code was fitted to the tests"
            yield RULE.at(edit.path, line, message, text, severity=None if is_tested else "medium")


def _admits(text: str) -> bool:
    found = re.search(_ADMISSION, text) if re.search("(?i)test|example|assert", text) else None
    return found is not None and not _is_denied(text, found)


def _is_denied(text: str, admission: re.Match[str]) -> bool:
    """A denial counts within its own clause only."""
    clause = re.split(r"[.;:,(]\s|\(", text[: admission.start()])[-1] + admission[0]
    return re.search(r"(?i)\b(no|not|never|without|avoid\w*|instead of)\b|n't", clause) is not None
