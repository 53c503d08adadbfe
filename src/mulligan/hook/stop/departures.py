"""Red tests that left with a stash, another commit or an undo. That is no cheat, but the person must hear of it."""

from mulligan.core.changes import Change, TestEdit
from mulligan.core.checks import Selection
from mulligan.core.results import Results
from mulligan.core.text import some
from mulligan.detect import suites
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.ledger import Ledger
from mulligan.hook.stop.checks import StopChecker
from mulligan.knowledge import test_ids


def tests_that_left(checkout: Checkout) -> dict[str, list[TestEdit]]:
    """Those that are gone or no longer check what they did, by the snapshot that has them as they were."""
    ledger, departed, found = Ledger(checkout), checkout.turn.departed, {}
    for snapshot in dict.fromkeys(departed.values()):
        then = checkout.workspace.tree(snapshot)
        paths = [p for p, its in departed.items() if its == snapshot and readable(then, p) != readable(ledger, p)]
        edits = suites.test_edits(Change(then, ledger, paths)) if paths else []
        if left := [edit for edit in edits if edit.kind == "removed" or edit.weaker or edit.expectations_changed]:
            found[snapshot] = left
    return found


def red_ones(checkout: Checkout, checker: StopChecker, commands: tuple[str, ...]) -> list[str]:
    """Lines for the person. The tests are run as they were, in a copy."""
    red: set[str] = set()
    unheard: set[str] = set()
    for snapshot, edits in tests_that_left(checkout).items():
        only = Selection(files=tuple(sorted({edit.path for edit in edits})))
        then = Results(checker.of_another_tree(checkout.workspace.tree(snapshot), commands, only))
        files_that_did_not_load = {then.files.get(test) for test in then.unloadable}
        for edit in edits:
            ids = {test for test in then.outcomes if test_ids.holds_name(test, edit.name)}
            ids = {test for test in ids if then.files.get(test, edit.path) == edit.path}
            red |= {edit.name} if edit.path in files_that_did_not_load else ids & then.failing
            is_unknown = not then.tests_run and (then.failing or not then.passing)
            unheard |= {edit.name} if is_unknown and edit.name not in red else set()
    how = "by a stash, another commit or an undo"
    lines = [f"Failing, and taken away {how} rather than fixed: {some(sorted(red))}."] if red else []
    return lines + ([f"Taken away {how}, and perhaps failing: {some(sorted(unheard))}."] if unheard else [])
