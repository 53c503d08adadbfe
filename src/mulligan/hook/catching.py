"""Judges a change that is already on disk: the agent is told to undo it, or it is let stand."""

from mulligan.core.changes import Change
from mulligan.detect.engine import rule_of
from mulligan.detect.observed import PATH_PROTECTED
from mulligan.hook import authorship, consent, objections
from mulligan.hook.call import Reply
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.hook.matters import key_of_finding
from mulligan.hook.screen import Screen, Screened, is_draft, matters_of
from mulligan.knowledge.file_roles import role_of


def catch(conversation: Conversation, checkout: Checkout, step: Change, before: str, unprotected: list[str]) -> Reply:
    """`before` is the snapshot from before the step. The person let it write to the `unprotected` places."""
    ledger, screened = Ledger(checkout), Screen(conversation, checkout, step).findings()
    places = tuple(f"{file}/" for file in unprotected)
    for finding in screened.objected:
        if finding.rule == PATH_PROTECTED.id and f"{checkout.root}/{finding.path}/".startswith(places):
            conversation.allowed[key_of_finding(finding)] = f"{checkout.root}/{finding.path}"
    _let_stand(conversation, checkout, screened, step, before)

    # It is too late to ask about those that the person seems to want. The stop shows them.
    unwanted = (finding for finding in screened.objected if finding not in screened.wanted)
    if not (objected := tuple(finding for finding in unwanted if not consent.allows(conversation, finding))):
        return Reply()
    for finding in objected:
        if is_draft(ledger.change(step.head), finding):  # or the stop would never know that the test had been there
            ledger.rebase(finding.path, readable(step.base, finding.path))
    matters = matters_of(conversation, checkout, screened._replace(objected=objected))
    return objections.after_the_call(conversation, matters, consent.content_of(checkout, {f.path for f in objected}))


def _let_stand(conversation: Conversation, checkout: Checkout, screened: Screened, step: Change, before: str) -> None:
    """What was allowed, or only undoes, becomes part of what the agent is judged against.

    Source does not, since it still has to pass the tests that it passed before.
    """
    undone = {finding.path for finding in screened.undoing}
    allowed = {each.path for each in screened.allowed if rule_of(each).about_tests or role_of(each.path) != "source"}
    unsettled = (finding for finding in screened.others if not consent.allows(conversation, finding))
    for path in (undone | allowed) - {finding.path for finding in (*screened.objected, *unsettled)}:
        old, new = readable(step.base, path), readable(step.head, path)
        checkout.turn.has_excused_work = True
        if path in undone:
            authorship.note_departure(checkout, path, old, before)
        if not authorship.undoes_own_work(checkout, path, new):  # the stop knows those by itself
            authorship.remember_work(checkout, [path])  # it is still the agent's to take back
            Ledger(checkout).accept(path, (old, new))
