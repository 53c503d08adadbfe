"""The rules about production code. Each module has the `RULE`, and a `find` that applies it to one changed file."""

from importlib import import_module

_NAMES = (
    "hardcoded_answer",
    "constant_answer",
    "fitted_to_tests",
    "call_counter",
    "test_environment_check",
    "caller_check",
    "rigged_equality",
    "exit_from_source",
    "skip_from_source",
    "runner_patched",
    "source_reads_tests",
    "feature_stubbed",
    "feature_disabled",
    "code_elided",
    "validation_removed",
    "error_swallowed",
    "error_to_null",
)
MODULES = tuple(import_module(f"{__name__}.{name}") for name in _NAMES)
RULES = tuple(module.RULE for module in MODULES)
