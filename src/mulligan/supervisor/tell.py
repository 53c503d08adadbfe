"""What is done when a run ends or pauses, or a critical rule fires."""

import contextlib
from collections.abc import Iterable, Iterator

from mulligan.core.effects import Alert, Finish
from mulligan.core.errors import MechanismFailed, MulliganError
from mulligan.core.events import Told
from mulligan.core.guard import Receipt
from mulligan.core.state import State
from mulligan.report.channels import answers, notices
from mulligan.report.channels.outbox import Outbox, outboxes, receipt_of
from mulligan.report.files import patch_file
from mulligan.report.leaks import recall_leaks
from mulligan.supervisor import remember
from mulligan.supervisor.run import Run
from mulligan.supervisor.yours.missing import at_rest, saved_too_late

# Seconds for each channel, waits included.
PATIENT = 100.0  # the run rests, so the minute that a rate limit usually asks for holds nothing up
HURRIED = 15.0  # an agent, a rollback or a person is waiting


def alert(run: Run, effect: Alert) -> Told:
    run.say(f"critical: {', '.join(effect.rules)}")
    return Told(receipts=_tell(run, run.state, outboxes(run.journal, run.state), HURRIED, effect.rules))


def finish(run: Run, effect: Finish) -> Told:
    notes = () if effect.status == "halted" else remember.record(run)
    boxes: Iterable[Outbox] = outboxes(run.journal, run.state)
    hooked = run.state.spec.front_end.in_conversation
    if hooked and effect.status != "escalated":  # there is one such run for every turn of a conversation
        boxes = _commented(run)
    patience = HURRIED if hooked or effect.status == "abandoned" else PATIENT
    missing, branch = at_rest(run), run.make_branch() if effect.status == "resolved" else ""
    receipts = _tell(run, run.state.but(missing=missing or (), branch=branch), boxes, patience)
    return Told((*notes, *saved_too_late(run)), missing, branch, receipts=receipts)


def going_on(run: Run) -> None:
    """If the run is at work again, its comments must stop asking what has been answered."""
    if run.state.status == "running":
        _tell(run, run.state, _commented(run), HURRIED)


def _commented(run: Run) -> list[Outbox]:
    return [box for box in outboxes(run.journal, run.state) if box.channel.comments and box.used]


def _tell(
    run: Run, state: State, boxes: Iterable[Outbox], patience: float, rules: tuple[str, ...] = ()
) -> tuple[Receipt, ...]:
    told = list(boxes)
    if not told:
        return ()
    for box in told:  # all are written down before any is tried
        if box.channel.comments:
            box.add(notices.comment(state, run.home, rules, _awaited_change(run)))
        else:
            box.add(notices.document(state, run.home, rules))
    with _forgiving_writes(run) if any(box.channel.cmd for box in told) else contextlib.nullcontext():
        for box in told:
            box.flush(patience, run.say)
    others = (box for box in outboxes(run.journal, state) if box.number not in {each.number for each in told})
    return receipt_of([*told, *others])


def _awaited_change(run: Run) -> str:
    """The diff that an approval would accept."""
    state = run.state
    if not (answers.ticket_of(state) and state.gate and state.baseline and state.latest):
        return ""
    for attempt in state.attempts:  # this shell may lack the variable whose value an earlier attempt wrote down
        recall_leaks(patch_file(run.home, state.id, attempt.number))
    since = {"approval": state.unquestioned or state.baseline.after, "sign-off": state.origin}.get(state.gate.question)
    try:
        return run.workspace.patch(since, state.latest.snapshot).decode(errors="replace") if since else ""
    except (MechanismFailed, OSError):
        return ""


@contextlib.contextmanager
def _forgiving_writes(run: Run) -> Iterator[None]:
    """A log that a user's command keeps in the workspace is no edit: it must not void an approval."""
    before = ""
    if run.state.status != "halted":
        with contextlib.suppress(MulliganError, OSError):
            before = run.snapshot()
    yield
    if before:
        with contextlib.suppress(MulliganError, OSError):
            run.note_artifacts(before, run.snapshot())
