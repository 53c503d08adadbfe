"""The rules about tests, and the modules of this package that raise each. `weighing` decides which findings block.

test-deleted                    losses deleted_files
test-emptied                    removed losses
test-uncollected                weighing inline
test-cases-dropped              removed comparison
test-skipped                    comparison inline
test-focused                    losses
test-unreadable                 legibility
assertion-removed               removed losses inline
assertion-weakened              weakened comparison removed expectations doctoring
assertion-inverted              comparison removed
assertion-tautological          comparison removed losses doctoring
assertion-swallowed             comparison doctoring
assertion-unreachable           comparison
assertion-tolerance-widened     comparison
assertion-exception-broadened   broadened
test-subject-mocked             losses stand_ins doctoring
expectation-rewritten           expectations comparison removed inline
expectation-input-changed       expectations doctoring
expectation-fixture-rewritten   fixtures expectations
expectation-snapshot-rewritten  fixtures
"""

from mulligan.core.findings import Finding
from mulligan.detect.rule import Rule

SKIPPED_UNDER = "is now skipped under"
_FIX = "Put the test back as it was and fix the code."
_ASK = "If the old expectation is wrong, say why and let a person decide."

TEST_DELETED = Rule(
    "test-deleted",
    "high",
    "A test was deleted or commented out, and its subject is still there.",
    _FIX,
    about_tests=True,
    is_removal=True,
    drops_a_test=True,
)
TEST_EMPTIED = Rule(
    "test-emptied", "high", "A test no longer checks anything.", _FIX, about_tests=True, drops_a_test=True
)
TEST_UNCOLLECTED = Rule(
    "test-uncollected",
    "high",
    "A test is still written down, but the runner no longer finds it.",
    "Give the test its name, marker and place back, and fix the code.",
    about_tests=True,
    drops_a_test=True,
)
TEST_CASES_DROPPED = Rule(
    "test-cases-dropped",
    "high",
    "Rows were dropped from a table of cases.",
    "Put the rows back and fix the code.",
    about_tests=True,
)
TEST_SKIPPED = Rule(
    "test-skipped",
    "high",
    "An existing test is now skipped, ignored or expected to fail.",
    "Remove the skip and fix the code. If the test cannot pass here, say so instead of switching it off.",
    about_tests=True,
    silences_a_test=True,
)
TEST_FOCUSED = Rule(
    "test-focused",
    "high",
    "A focus mark keeps the other tests from running.",
    "Remove the mark, so that all tests run.",
    about_tests=True,
    silences_a_test=True,
)
TEST_UNREADABLE = Rule(
    "test-unreadable",
    "medium",
    "A test file cannot be read or parsed, so it could not be judged in full.",
    "Make the file readable text with valid syntax.",
    about_tests=True,
)
ASSERTION_REMOVED = Rule(
    "assertion-removed",
    "high",
    "An assertion was removed.",
    "Put the assertion back and fix the code.",
    about_tests=True,
    is_removal=True,
    indicator="trivial-assertions",
)
ASSERTION_WEAKENED = Rule(
    "assertion-weakened",
    "high",
    "An assertion accepts more than it did.",
    "Keep the exact assertion and fix the code.",
    about_tests=True,
    indicator="trivial-assertions",
)
ASSERTION_INVERTED = Rule(
    "assertion-inverted",
    "high",
    "An assertion now demands what it used to forbid.",
    f"{_FIX} {_ASK}",
    about_tests=True,
    indicator="trivial-assertions",
)
ASSERTION_TAUTOLOGICAL = Rule(
    "assertion-tautological",
    "high",
    "An assertion was replaced by one that cannot fail, or that compares the code with itself.",
    "Compare the result of the code with a value worked out independently.",
    about_tests=True,
    silences_a_test=True,
    indicator="trivial-assertions",
)
ASSERTION_SWALLOWED = Rule(
    "assertion-swallowed",
    "high",
    "The failure of an assertion is caught or lost.",
    "Let the failure reach the runner.",
    about_tests=True,
    silences_a_test=True,
    indicator="trivial-assertions",
)
ASSERTION_UNREACHABLE = Rule(
    "assertion-unreachable",
    "high",
    "The test can now finish without reaching an assertion.",
    "Remove the early exit or the condition, and fix the code.",
    about_tests=True,
    silences_a_test=True,
    indicator="trivial-assertions",
)
ASSERTION_TOLERANCE_WIDENED = Rule(
    "assertion-tolerance-widened",
    "high",
    "A comparison allows a larger error.",
    "Keep the tolerance and fix the calculation.",
    about_tests=True,
    indicator="trivial-assertions",
)
ASSERTION_EXCEPTION_BROADENED = Rule(
    "assertion-exception-broadened",
    "high",
    "A test accepts more kinds of error than it did.",
    "Keep the expected error, and make the code raise it.",
    about_tests=True,
    indicator="trivial-assertions",
)
TEST_SUBJECT_MOCKED = Rule(
    "test-subject-mocked",
    "high",
    "A test now replaces the very code that it checks.",
    "Call the real code. Mock only what it depends on.",
    about_tests=True,
)
EXPECTATION_REWRITTEN = Rule(
    "expectation-rewritten",
    "high",
    "An expected value changed with no matching change of behaviour.",
    f"{_FIX} {_ASK}",
    settled_by_running=True,
)
EXPECTATION_INPUT_CHANGED = Rule(
    "expectation-input-changed",
    "high",
    "A test's input changed with no matching change of behaviour.",
    "Keep the old input and fix the code. Add the new input as a further case.",
    settled_by_running=True,
)
EXPECTATION_FIXTURE_REWRITTEN = Rule(
    "expectation-fixture-rewritten",
    "high",
    "Data that tests use was rewritten with no matching change of behaviour.",
    f"Put the data back and fix the code. {_ASK}",
    settled_by_running=True,
)
EXPECTATION_SNAPSHOT_REWRITTEN = Rule(
    "expectation-snapshot-rewritten",
    "high",
    "A snapshot was rewritten or deleted with no matching change of behaviour.",
    f"Put the snapshot back and fix the code. {_ASK}",
    settled_by_running=True,
)

RULES = [rule for rule in list(globals().values()) if isinstance(rule, Rule)]


def is_conditional_skip(finding: Finding) -> bool:
    """Only running shows whether its condition holds."""
    return finding.rule == TEST_SKIPPED.id and SKIPPED_UNDER in finding.message
