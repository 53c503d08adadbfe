"""What the output of a check looks like, whichever task runner or script started it."""

import re

from mulligan.knowledge.diagnostic_lines import ONE_LINE
from mulligan.loops import outcome

_LONGEST_LINE = 500
# A task runner or a container may put its own label before each line: `[test] `, `web:test: `, `app-1  | `.
_LABEL = r"(?m)^(?:\[(?!ERROR\]| )[\w:@/#. -]{1,60}\] |[\w@/.-]{1,60}:[a-z][\w:-]{0,40}: |[\w.-]{1,60} +\| )"
_NO_OTHER_THING = r"(?! (?!(?:in|out|of|and|with|tests?|specs?)\b)[a-z])"  # as in a log's "3 failed logins"
_TEST_SUMMARY = "|".join(
    (
        rf"\b\d+ (?:tests? )?(?:passed|failed|passing|failing)\b{_NO_OTHER_THING}",  # pytest, Jest, Mocha, cargo
        r"\b\d+ errors? during collection",  # pytest
        r"^(?:ok|FAIL) *\t|^ *--- (?:PASS|FAIL): |^ ?(?:PASS|FAIL)(?:$| +\S+\.\w)",  # go, and the files of Jest
        r"^Ran \d+ tests?\b|^OK(?:$| \()|^FAILED (?:\(|\S+::)",  # unittest, Bun, PHPUnit
        r"^(?:not )?ok \d+ |^[#\u2139] (?:pass|fail) +\d|^ *\d+ (?:pass|fail)$",  # TAP, Node, Bun
        r"\b\d+ (?:tests?|examples?|runs?|specs?),.* \d+ failures?\b",  # RSpec, Minitest, ExUnit, XCTest, Bats
        r"\bTests(?: run)?: +\d+,|^(?:Passed|Failed)! |\d% tests passed|^DONE \d+ tests",  # JUnit, .NET, CTest
        r"\b(?:All tests (?:passed|successful)|Some tests failed)\b",  # Dart, Catch2, ScalaTest, prove
        r"\bTests: succeeded \d|^Result: (?:PASS|FAIL)|^\[  (?:PASSED|FAILED)  \] ",  # ScalaTest, prove, GoogleTest
        r"^Executed \d+ (?:out )?of \d+|^> Task \S*:test(?: UP-TO-DATE)?$",  # Bazel, Karma, Gradle
    )
)
_SUMMARY_HINTS = ("pass", "fail", "ok", "test", "error", "executed")
_GAVE_UP = (
    r"(?i)^\W{0,3}(?:npm )?(?:error\b|err!)|^\s+\d+:\d+\s+error\s|^make.*: \*\*\* "
    r"|\bfailed to (?:compile|build)\b|\b(?:build|compilation|command|task) failed\b"
)


def unlabelled(output: str) -> str:
    return re.sub(_LABEL, "", output)


def of_tests(output: str) -> str:
    """The lines in which a test runner gives results. Empty if there are none."""
    lines = (line[:_LONGEST_LINE] for line in output.splitlines())
    likely = (line for line in lines if any(hint in line.lower() for hint in _SUMMARY_HINTS))
    return "\n".join(line for line in likely if re.search(_TEST_SUMMARY, line))


def of_errors(output: str) -> str:
    """The lines in which a compiler or a linter reports an error or gives up. Warnings are none."""
    lines = (line[:_LONGEST_LINE] for line in output.splitlines())
    return "\n".join(line for line in lines if re.match(ONE_LINE, line) or re.search(_GAVE_UP, line))


def without_diagnostics(errors: str) -> str:
    return "\n".join(line for line in errors.splitlines() if not re.match(ONE_LINE, line))


def shows_errors(output: str) -> bool:
    return outcome.shows_red(output) or bool(of_errors(output))
