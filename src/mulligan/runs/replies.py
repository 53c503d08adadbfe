"""The channels' part in `resume`: answers that came as replies, and deliveries that had failed."""

import time
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from mulligan.core import machine
from mulligan.core.errors import EnvironmentBlocked, UsageError
from mulligan.core.events import Decided, Resumed, Told
from mulligan.core.state import State
from mulligan.core.text import one_line
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.report import words
from mulligan.report.channels import answers
from mulligan.report.channels.carrier import Undelivered
from mulligan.report.channels.outbox import outboxes, receipt_of
from mulligan.runs.start import Watcher, home
from mulligan.supervisor import driver, tell
from mulligan.supervisor.run import Run

if TYPE_CHECKING:
    from mulligan.report.channels.forge import Thread

_GRACE = 7 * 86400.0  # for which an issue that cannot be read keeps an overdue gate open
_GLANCE = 5.0


class Reply(NamedTuple):
    at: float
    by: str
    command: answers.Command


class Heard(NamedTuple):
    reply: Reply | None  # the last one that counts
    passed_over: list[str]
    unread: list[str]


def may_be_answered(journal: Journal, state: State) -> bool:
    """Whether an overdue gate must stay open for `resume`, since a reply came in time or may have."""
    heard = _listen(journal, state, _GLANCE)
    return bool(heard.reply) or (bool(heard.unread) and _within_grace(state))


def take(run: Run, watcher: Watcher, asked: Resumed, *, pasted: bool = False) -> Resumed:
    """Act on the reply to the open gate, and give the event to resume with. With no answer, send what is owed.

    What a person says on the terminal now is later than any reply, and so replaces it.
    """
    state = run.state
    if not state.spec.policy.channels or state.agenda or asked.guidance or asked.senior or asked.amendment or pasted:
        return asked
    heard = _listen(run.journal, state, tell.HURRIED)
    for line in (*heard.passed_over[-5:], *heard.unread):
        watcher.say(line)
    if heard.reply:
        return _act(run, watcher, asked, heard.reply)
    if state.deadline and time.time() >= state.deadline and state.gate and not state.gate.approved:
        if heard.unread and _within_grace(state):
            raise EnvironmentBlocked(
                f"run {state.id} is past its timeout, but a reply may have come in time; "
                f"resume when the replies can be read, or end it with `mulligan reject {state.id}`"
            )
    elif not (state.gate and state.gate.approved) and (told := _send_owed(run.journal, state, watcher)):
        driver.feed(run, told, watcher.observe)
    return asked


def redeliver(state: State, watcher: Watcher) -> State:
    """For a run that `resume` cannot drive. The workspace is not needed: it may be gone, or another run's by now."""
    if not state.spec.policy.channels or state.agenda:
        return state
    with Journal(home()) as journal:
        state = journal.load(state.id)
        if told := _send_owed(journal, state, watcher):
            told = replace(told, at=state.updated)  # the run took no longer for this
            state, asked = machine.step(state, told)
            journal.commit(state, told, asked)
    return state


def _send_owed(journal: Journal, state: State, watcher: Watcher) -> Told | None:
    boxes = list(outboxes(journal, state))
    if not any(box.ledger.owed for box in boxes):
        return None
    for box in boxes:
        box.flush(tell.HURRIED, watcher.say)
    return Told(receipts=tuple(replace(receipt, at=time.time()) for receipt in receipt_of(boxes)))


def _within_grace(state: State) -> bool:
    return time.time() < (state.deadline or 0) + _GRACE


def _act(run: Run, watcher: Watcher, asked: Resumed, reply: Reply) -> Resumed:
    state, command = run.state, reply.command
    watcher.say(f"{reply.by} replied: {command.verb}")
    if command.verb == "retry":
        note = f"Guidance from {reply.by}: {one_line(command.words, 300)}"
        driver.feed(run, Told((note,)), watcher.observe)
        return replace(asked, guidance=command.words, by=reply.by, answered=reply.at)
    tree = run.digest(run.change(state.baseline.after, run.snapshot())) if state.baseline else ""
    decided = Decided("approve" if command.verb == "approve" else "reject", tree, reply.by, answered=reply.at)
    try:
        driver.feed(run, decided, watcher.observe)
    except UsageError as error:
        note = f"The reply of {reply.by} was not taken: {str(error).partition(';')[0]}."
        watcher.say(note)
        driver.feed(run, Told((note,)), watcher.observe)
    driver.drive(run, watcher.observe)
    return asked


def _listen(journal: Journal, state: State, patience: float) -> Heard:
    ticket = answers.ticket_of(state)
    replies: list[Reply] = []
    passed_over: list[str] = []
    unread = []
    for box in outboxes(journal, state):
        if ticket and box.ledger.ticket == ticket:
            try:
                found, others = box.read(partial(_replies_in, state), patience)
            except Undelivered as error:
                if not box.ledger.owed:  # nobody can have answered a question that never arrived
                    unread.append(redact(f"the replies on {box.name} could not be read: {error}"))
            else:
                replies += found
                passed_over += others
    return Heard(max(replies, key=lambda reply: reply.at, default=None), passed_over, unread)


def _replies_in(state: State, thread: "Thread") -> tuple[list[Reply], list[str]]:
    """The issue's last reply that counts, and why each later one does not."""
    passed_over: list[str] = []
    # A comment that was edited was said when it was edited.
    for comment in sorted(thread.comments(), key=lambda each: (each.updated_at.timestamp(), each.id), reverse=True):
        command = answers.command_in(comment.body or "")
        if not command or not comment.user or comment.original_author or not _is_about(state, command):
            continue
        reply = Reply(comment.updated_at.timestamp(), one_line(comment.user.login, 60), command)
        flaw = _flaw(state, reply) or ("" if thread.may_write(comment.user) else "the API shows no write access")
        if not flaw:
            return [reply], passed_over
        if reply.at >= int(state.gate.opened if state.gate else 0):
            passed_over.insert(0, f"the reply `{command.verb}` of {reply.by} does not count: {flaw}")
    return [], passed_over


def _is_about(state: State, command: answers.Command) -> bool:
    """A reply that names no run at all may be meant for this one, and its author should hear why it did nothing."""
    return command.ticket.startswith(state.id) or not answers.names_a_run(command)


def _flaw(state: State, reply: Reply) -> str:
    assert state.gate and state.deadline
    command, ticket = reply.command, answers.ticket_of(state)
    if command.ticket != ticket:
        return f"the question that is open now is {ticket}"
    if reply.at + 1 > state.deadline:  # servers give whole seconds
        return f"it came after {words.timestamp(state.deadline)}"
    if command.verb == "approve" and state.gate.question not in answers.APPROVABLE:
        return "no change waits for approval"
    if command.verb == "retry" and not command.words:
        return "it gives no guidance"
    return ""
