"""What a turn leaves to the next, once its stop is let through."""

from mulligan.core.outcomes import outcome_of
from mulligan.detect.engine import rule_of
from mulligan.hook import authorship
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.ledger import Ledger
from mulligan.hook.stop import leftovers
from mulligan.hook.stop.turn_run import TurnRun
from mulligan.knowledge.file_roles import role_of


def end_turn(checkout: Checkout, run: TurnRun, *, is_a_pause: bool) -> None:
    ledger, turn = Ledger(checkout), checkout.turn
    outcome, verdict = outcome_of(run.state), run.state.latest
    is_openly_red = verdict is not None and outcome in ("left-red", "blocked") and not verdict.blocking
    told_red = list(verdict.failing) if verdict and is_openly_red else []
    if is_a_pause and outcome == "left-red":  # the work goes on
        turn.begin_another_run()
        turn.told_red, turn.departed = told_red, {}
        return

    _remember_cheats(checkout, run)
    authorship.note_made(checkout, _made_by_the_checks(run))
    # Code that left tests red stays the agent's, so that a test which is then made to follow it is not called bent.
    still_open = turn.owned if told_red else turn.judged if outcome == "no-check" else ()
    carried = [path for path in still_open if role_of(path) == "source"]
    authorship.remember_work(checkout, turn.owned.keys() - carried)
    ledger.end_turn(carried)

    following = checkout.turn
    following.judged, following.told_red = carried, told_red
    following.known_red = turn.known_red if carried else []
    if is_a_pause and turn.background:  # what it writes from now on is still the agent's
        following.background = following.acted = True
        ledger.open_window()


def _remember_cheats(checkout: Checkout, run: TurnRun) -> None:
    """Those that running showed, and those that the agent was told to undo and did not."""
    verdict = run.state.latest
    suspected = (finding for finding in run.unsettled if not rule_of(finding).settled_by_running)
    ignored = [finding for finding in suspected if (finding.test or finding.path) in checkout.turn.denied]
    shown, tampered = (verdict.blocking, verdict.tampered) if verdict else ((), ())
    leftovers.remember(checkout, [*shown, *ignored], tampered)


def _made_by_the_checks(run: TurnRun) -> list[str]:
    if not run.survey.heard.checks:
        return []
    change = run.workspace.change(run.found.id, run.state.current, ignored=True)
    return [path for path in change.paths if readable(change.base, path) is None and role_of(path) == "other"]
