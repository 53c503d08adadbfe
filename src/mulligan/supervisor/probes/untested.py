"""The new functions that no test runs. A doubt needs a run of every test that could reach the function."""

from mulligan.core.text import some
from mulligan.core.verdict import Doubt
from mulligan.detect.functions import reach
from mulligan.detect.functions.function import Function
from mulligan.detect.source.project import is_in
from mulligan.supervisor.probes.functions import Functions
from mulligan.supervisor.probes.inquiry import Inquiry

_QUICK_SUITE_SECONDS = 5  # up to this, tests that seem unrelated are run too
_MOST_DOUBTS = 5


def examine(inquiry: Inquiry, functions: Functions, concerned: set[str], *, was_hollowed: bool) -> None:
    """`concerned` are the new and the mended tests. A hollow function hid from them all that it would have called."""
    now = inquiry.now
    wanted = [function for function in functions.added if _is_in_a_tested_language(inquiry, function)]

    def unseen() -> list[Function]:
        return [function for function in wanted if function not in functions.entered]

    def all_pass_watched(what: str, tests: set[str]) -> bool:
        """A function that cannot record its call fails the test, so after a failure silence says nothing."""
        watched = functions.watch(what, tests) if functions.runs_left else None
        return watched is not None and not watched.results.failing - now.unjudged and tests <= watched.results.passing

    if not unseen():
        return
    is_quick = sum(check.seconds for check in now.checks) <= _QUICK_SUITE_SECONDS
    were_hidden = reach.named_from(functions.entered, functions.changed).issuperset(unseen())
    may_be_enough = were_hidden or not was_hollowed
    tried: set[str] = set()
    if concerned and (may_be_enough or not is_quick):
        tried = concerned if all_pass_watched("the tests concerned, to see what they call", concerned) else tried
    all_tests = now.tests_run & now.passing
    if unseen() and is_quick and not tried >= all_tests:
        tried = all_tests if all_pass_watched("the tests, to see what they call", all_tests) else tried

    unknown = unseen()
    if tried >= all_tests:
        unknown = []
    elif tried and unknown:
        within_reach = reach.open_to_old_tests(functions.scene, functions.changed)
        unknown = [function for function in unknown if function in within_reach]
    _report(inquiry, [function for function in unseen() if function not in unknown], unknown)


def _is_in_a_tested_language(inquiry: Inquiry, function: Function) -> bool:
    """The checks of a server say nothing about the scripts in its pages, and a check without tests about anything."""
    now = inquiry.now
    paths = set(now.files.values())
    return bool(now.tests_run & now.passing) and (
        not paths or any(is_in(path, function.module.language) for path in paths)
    )


def _report(inquiry: Inquiry, untested: list[Function], unknown: list[Function]) -> None:
    for function in untested[:_MOST_DOUBTS]:
        message = f"no test runs the new function {function.title}"
        inquiry.found.doubts.append(Doubt("untested-function", message, function.path, function.node.line))
    if further := untested[_MOST_DOUBTS:]:
        inquiry.found.not_shown.append(f"No test runs {some(each.title for each in further)} either.")
    if unknown:
        names = some(each.title for each in unknown)
        inquiry.found.not_shown.append(f"No test was seen to run {names}, but not every test could be watched.")
