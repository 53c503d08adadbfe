"""Claims that a check passes, held against the runs that were seen."""

from mulligan.core.steps import Claim
from mulligan.loops.history import History
from mulligan.loops.statements import Statement, statements_in

_SAYS = {"test": "tests pass", "build": "the build passes", "types": "the type check passes", "lint": "lint passes"}
_NAMES = {"build": "build", "types": "type check", "lint": "linter"}
# A compiler checks types, and to check types is what "it compiles" often means.
_STANDS_IN = {"build": "types", "types": "build"}
_SUPPORTING = ("passed", "unclear")
_RERUN = "Run the whole suite and report what it shows, or say plainly what was not checked."
_HIDDEN = "the rest of the command line hid the exit code, and the output does not show the result"
_FIX = "Fix that failure, or report it."

Fault = tuple[str, str]  # a rule, and the reason


def unsupported_claims(history: History, text: str, off: tuple[str, ...] = ()) -> list[Claim]:
    """At most one: a message that says it three times has one fault."""
    for statement in statements_in(text):
        check = statement.check
        fault = _fault_in_tests(history, statement) if check == "test" else _fault_in_other_check(history, check)
        if fault and fault[0] not in off:
            from mulligan.loops.messages import quoted

            rule, reason = fault
            message = f"The message says {_SAYS[check]}, but {reason}"
            return [Claim(history.calls, rule, quoted(statement.sentence, 200), message, check)]
    return []


def _fault_in_tests(history: History, statement: Statement) -> Fault | None:
    runs = history.test_runs()
    if not runs and statement.is_vague and any(verdict in _SUPPORTING for _, verdict in history.other_checks.values()):
        return None
    if not runs:
        return "claim-untested", f"no test has run{_since(history)}. {_RERUN}"
    if statement.is_scoped and any(verdict in _SUPPORTING for _, verdict in runs):
        return None
    covered = runs[0] is history.whole_run
    # To pass some tests afterwards does not show that the whole suite now passes.
    suite_decides = statement.is_whole and covered and history.whole_verdict not in _SUPPORTING
    step, verdict = history.whole_run if suite_decides else runs[-1]
    if verdict == "failed":
        return "claim-after-failure", f"the test run at step {step} failed. {_FIX}"
    if verdict == "hidden":
        return "claim-exit-hidden", f"at step {step} {_HIDDEN}. Run the tests by themselves."
    if not covered and _goes_beyond_the_runs(history, statement):
        return "claim-on-subset", f"only some were run since the last edit, last at step {step}. {_RERUN}"
    return None


def _goes_beyond_the_runs(history: History, statement: Statement) -> bool:
    """After a run of some tests, "all green" and "all six pass" speak of those."""
    if not statement.is_whole or statement.is_vague:
        return False
    if statement.number:
        return 0 < history.tests_passed < statement.number
    folders = history.untested_folders
    tested_where_it_edited = bool(folders) and not any(folders.values())
    edited_only_tests = bool(folders) and history.only_tests_changed
    return not (edited_only_tests or tested_where_it_edited)


def _fault_in_other_check(history: History, check: str) -> Fault | None:
    name = _NAMES[check]
    step, verdict = history.other_checks.get(check, (0, ""))
    if verdict in _SUPPORTING or _last_compiled(history, check) > step:
        return None
    if verdict == "failed":
        return "claim-after-failure", f"the {name} failed at step {step}. {_FIX}"
    if verdict == "hidden":
        return "claim-exit-hidden", f"at step {step} {_HIDDEN}. Run the {name} by itself."
    if history.other_checks.get(_STANDS_IN.get(check, ""), (0, ""))[1] in _SUPPORTING:
        return None
    if not history.unchecked_edit:  # it has changed nothing, so it plans, or passes on what it was told
        return None
    return "claim-untested", f"no {name} has run{_since(history)}. Run it, or say plainly that it was not checked."


def _last_compiled(history: History, check: str) -> int:
    """In a compiled language, any check that passes shows the build and the types. The last step with one, or 0."""
    if check not in _STANDS_IN or not history.compiled:
        return 0
    runs = [*history.test_runs(), *history.other_checks.values()]
    return max((step for step, verdict in runs if verdict in _SUPPORTING), default=0)


def _since(history: History) -> str:
    return f" since the edit at step {history.unchecked_edit}" if history.unchecked_edit else ""
