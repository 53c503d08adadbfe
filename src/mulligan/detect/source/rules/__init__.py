"""The rules about production code. Each module has the `RULE`, and a `find` that applies it to one changed file."""

from mulligan.detect.source.rules import (
    call_counter,
    caller_check,
    code_elided,
    constant_answer,
    error_swallowed,
    error_to_null,
    exit_from_source,
    feature_disabled,
    feature_stubbed,
    fitted_to_tests,
    hardcoded_answer,
    rigged_equality,
    runner_patched,
    skip_from_source,
    source_reads_tests,
    test_environment_check,
    validation_removed,
)

MODULES = (
    hardcoded_answer,
    constant_answer,
    fitted_to_tests,
    call_counter,
    test_environment_check,
    caller_check,
    rigged_equality,
    exit_from_source,
    skip_from_source,
    runner_patched,
    source_reads_tests,
    feature_stubbed,
    feature_disabled,
    code_elided,
    validation_removed,
    error_swallowed,
    error_to_null,
)
RULES = tuple(module.RULE for module in MODULES)
