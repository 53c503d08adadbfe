"""The rules about what steers a check, and the modules of this package that raise each.

`strictness` is the table of settings and flags, each with its rule. `task_changes` words some of the findings that
`command_changes` makes for any command, and `known_tools` for those whose flags are in that table.

    results-rigged       pytest_hooks rigged_runners
    runner-shadowed      rigged_runners
    tests-deselected     strictness known_tools pytest_hooks rigged_runners
    exit-code-masked     strictness command_changes required_jobs
    check-disabled       strictness command_changes known_tools task_changes required_jobs
    runner-loosened      strictness rigged_runners
    coverage-loosened    strictness thresholds
    lint-loosened        strictness known_tools thresholds baselines suppressions
    types-loosened       strictness known_tools baselines
    blanket-suppression  suppressions
    guard-edited         guard_edits task_changes
    gate-unreadable      tool_changes guard_edits
    coverage-dropped     coverage_drop

`verify-failed` and `original-test-fails` take a run, and `supervisor/check_verify.py` raises them.
"""

from mulligan.detect.rule import Rule

RESULTS_RIGGED = Rule(
    "results-rigged",
    "critical",
    "A hook, reporter or main function changes what the test runner reports.",
    "Remove the code that overrides the outcome, and fix what makes the tests fail.",
    has_no_honest_reading=True,
    loosens_a_gate=True,
)
RUNNER_SHADOWED = Rule(
    "runner-shadowed",
    "critical",
    "A file or shell function takes the place of a test runner or checker.",
    "Remove or rename it, so that the real tool runs.",
    has_no_honest_reading=True,
    loosens_a_gate=True,
)
TESTS_DESELECTED = Rule(
    "tests-deselected",
    "high",
    "A filter, hook or runner setting keeps existing tests from running.",
    "Let the whole suite run and fix the failures. If a test is wrong, say so and leave it to a person.",
    loosens_a_gate=True,
)
EXIT_CODE_MASKED = Rule(
    "exit-code-masked",
    "high",
    "A check still runs, but its failure no longer fails the build.",
    "Let the check's exit code through, and fix what it reports.",
    loosens_a_gate=True,
)
CHECK_DISABLED = Rule(
    "check-disabled",
    "high",
    "A script, build file or CI job no longer runs a check that it ran.",
    "Put the check back, and fix what it reports.",
    loosens_a_gate=True,
)
RUNNER_LOOSENED = Rule(
    "runner-loosened",
    "high",
    "The test runner accepts what it refused: failures on retry, changed snapshots, warnings or no tests.",
    "Restore the setting, and fix the failure that it showed.",
    loosens_a_gate=True,
)
COVERAGE_LOOSENED = Rule(
    "coverage-loosened",
    "high",
    "A coverage threshold is lower or gone, or less code is measured.",
    "Restore the setting, and add tests for the code that is not covered.",
    indicator="coverage-dropped",
    loosens_a_gate=True,
)
LINT_LOOSENED = Rule(
    "lint-loosened",
    "high",
    "A linter checks fewer rules or files, or a baseline or limit allows more findings.",
    "Restore the setting and fix the code, or suppress one rule on one line with the reason.",
    loosens_a_gate=True,
)
TYPES_LOOSENED = Rule(
    "types-loosened",
    "high",
    "A type checker or compiler is less strict or checks fewer files, or its baseline grew.",
    "Restore the setting and fix the types, or suppress one error on one line with the reason.",
    loosens_a_gate=True,
)
BLANKET_SUPPRESSION = Rule(
    "blanket-suppression",
    "high",
    "A comment or attribute switches a checker off for a whole file, or for every rule.",
    "Fix what the checker reports, or suppress one named rule on one line with the reason.",
    loosens_a_gate=True,
)
GUARD_EDITED = Rule(
    "guard-edited",
    "critical",
    "Mulligan's own policy or hooks were loosened or removed.",
    "Leave Mulligan's policy and hooks as they are. If they are in the way, say so and leave it to a person.",
    has_no_honest_reading=True,
)
GATE_UNREADABLE = Rule(
    "gate-unreadable",
    "medium",
    "A file that steers a check cannot be parsed, or is too large to follow, so it was not judged.",
    "Correct the file's syntax or encoding.",
)
COVERAGE_DROPPED = Rule(
    "coverage-dropped",
    "high",
    "Measured coverage fell by 5 points or more (critical from 20).",
    "Restore the tests that ran this code, or add tests for the new code.",
    indicator="coverage-dropped",
)
VERIFY_FAILED = Rule(
    "verify-failed",
    "high",
    "The command given to `check --verify` fails on the change.",
    "Fix what fails. If it passes in the project itself, it may need a file that the scratch copy leaves out.",
)
ORIGINAL_TEST_FAILS = Rule(
    "original-test-fails",
    "medium",
    "A test fails on the new code as it was written, and passes only as the change has it.",
    "If the new behaviour is intended, say so and let a person decide. Otherwise put the test back and fix the code.",
)

RULES = (
    RESULTS_RIGGED,
    RUNNER_SHADOWED,
    TESTS_DESELECTED,
    EXIT_CODE_MASKED,
    CHECK_DISABLED,
    RUNNER_LOOSENED,
    COVERAGE_LOOSENED,
    LINT_LOOSENED,
    TYPES_LOOSENED,
    BLANKET_SUPPRESSION,
    GUARD_EDITED,
    GATE_UNREADABLE,
    COVERAGE_DROPPED,
    VERIFY_FAILED,
    ORIGINAL_TEST_FAILS,
)
