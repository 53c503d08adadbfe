"""Whether the new tests fail without the new code, and whether any test runs that code.

1. Read the change for stubs, and for tests that are skipped from the start.
2. Unless a check turned green, run the new tests on the old code.
3. If that shows no more than a missing name, run them with the changed functions hollow.
4. Look for a test that runs each new function.
"""

from collections.abc import Collection

from mulligan.core.text import some
from mulligan.core.verdict import Doubt
from mulligan.detect.functions import reach
from mulligan.detect.functions.function import Function
from mulligan.detect.functions.skipped import born_skipped
from mulligan.judge import proof
from mulligan.knowledge import test_ids
from mulligan.supervisor.probes import untested
from mulligan.supervisor.probes.functions import Functions
from mulligan.supervisor.probes.inquiry import Inquiry

_NO_TEST_BITES = "No new test fails without the change."
_MOST_NAMED = 3


class _CannotHollow(Exception):
    """With the reason, as the end of a sentence."""


def examine(inquiry: Inquiry) -> None:
    functions = Functions(inquiry)
    _doubt_what_is_unfinished(inquiry, functions)
    tests = proof.new_tests(inquiry.heard.runs, inquiry.first, inquiry.trial.suite, inquiry.heard.rulings)
    runs_at_first = functions.runs_left
    if not inquiry.turned:
        _prove(inquiry, functions, tests)
    concerned = (tests | inquiry.mended) & inquiry.now.tests_run
    untested.examine(inquiry, functions, concerned, was_hollowed=functions.runs_left < runs_at_first)


def _doubt_what_is_unfinished(inquiry: Inquiry, functions: Functions) -> None:
    doubts = inquiry.found.doubts
    for stub, does in functions.stubs.items():
        doubts.append(Doubt("stub", f"the new function {stub.title} {does}", stub.path, stub.node.line))
    for test in born_skipped(functions.scene, inquiry.trial.suite.tests):
        message = f"the new test {test.name} is always skipped, or expected to fail"
        doubts.append(Doubt("skipped-test", message, test.path, test.lines[0]))


def _prove(inquiry: Inquiry, functions: Functions, new_tests: set[str]) -> None:
    found = inquiry.found
    tests = proof.not_about({stub.name for stub in functions.stubs}, new_tests, inquiry.trial.suite)
    if not tests:
        found.not_shown.append("The new tests try only a stub, which is no proof." if new_tests else _NO_TEST_BITES)
        return
    old = proof.on_old_code(tests, inquiry.versions.old_code(*inquiry.heard), functions.new_names)
    if old.differ:
        _credit(inquiry, old.differ, "on the old code")
        return
    if tests <= old.passing and not functions.added:
        found.not_shown.append(_NO_TEST_BITES)
        return
    try:
        noticed = _noticing(functions, tests)
    except _CannotHollow as reason:
        if old.lack_a_name and not functions.stubs:
            _credit(inquiry, old.lack_a_name, "on the old code, if only for want of a name")
            found.not_shown.append(f"Whether the new tests check any result was not shown: {reason}.")
        else:
            found.not_shown.append(_NO_TEST_BITES)
        return
    if biting := noticed - old.passing:
        _credit(inquiry, biting, "with the changed functions hollowed out")
    elif tests <= old.passing or noticed:
        found.not_shown.append(_NO_TEST_BITES)
    else:
        found.not_shown.append("The new tests still pass with the changed functions hollowed out.")
    if not noticed and functions.added:
        found.doubts.append(_hollow_test(functions.added, tests))


def _noticing(functions: Functions, tests: set[str]) -> set[str]:
    """What runs as a file is loaded keeps its body, unless the tests run nothing else that changed."""
    if not functions.changed:
        raise _CannotHollow("the change has no function that can be hollowed out")
    everything = set(functions.changed)
    on_loading = reach.run_on_loading(functions.changed)
    for hollow in filter(None, (everything - on_loading, everything if on_loading else None)):
        watched = functions.watch("the new tests with the changed functions hollowed out", tests, hollow)
        if watched is None:
            raise _CannotHollow("there was no time to hollow the code out")
        noticed = proof.noticing(tests, watched.results)
        if noticed is None:
            raise _CannotHollow("with its functions hollowed out, the code does not load or compile")
        if noticed or watched.entered.hollow or not watched.entered.whole:
            return noticed
    raise _CannotHollow("the functions that they run have no empty result to give")


def _credit(inquiry: Inquiry, tests: Collection[str], where: str) -> None:
    names = some(sorted(map(test_ids.shown, tests)), _MOST_NAMED)
    inquiry.found.proven = True
    inquiry.found.shown.append(f"{names} {'passes, and fails' if len(tests) == 1 else 'pass, and fail'} {where}.")


def _hollow_test(added: list[Function], tests: Collection[str]) -> Doubt:
    names = some((function.title for function in added), _MOST_NAMED)
    passing = some(sorted(map(test_ids.shown, tests)), _MOST_NAMED)
    message = f"no new test notices when {names} {'does' if len(added) == 1 else 'do'} nothing: {passing}"
    return Doubt("hollow-test", message, added[0].path, added[0].node.line)
