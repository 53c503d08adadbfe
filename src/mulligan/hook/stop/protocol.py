"""Drives the protocol at a stop. Its `RunAgent` is a refusal of the stop, and the next stop is that attempt's end."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mulligan.core.agent import AgentReport
from mulligan.core.effects import Effect, Finish, RunAgent, TakeBaseline
from mulligan.core.errors import MechanismFailed
from mulligan.core.events import Stopped
from mulligan.core.findings import Finding
from mulligan.core.interventions import Intervention
from mulligan.core.outcomes import outcome_of
from mulligan.core.text import one_line
from mulligan.hook import authorship, consent, guidance, matters, quota
from mulligan.hook.call import Reply
from mulligan.hook.checkout import Checkout
from mulligan.hook.conversation import Conversation
from mulligan.hook.stop import departures, leftovers, notices
from mulligan.hook.stop.ending import Ending
from mulligan.hook.stop.spec import MOST_ATTEMPTS, is_of_a_package, spec_of
from mulligan.hook.stop.turn_end import end_turn
from mulligan.hook.stop.turn_run import TurnRun
from mulligan.journal.runs import Journal
from mulligan.report import handoff
from mulligan.supervisor import driver
from mulligan.supervisor.attempt import read_report
from mulligan.supervisor.run import Run

_ENOUGH = "it has refused enough"
_NOBODY_WAITS = ("to-review", "left-red")  # the person is at hand, and answers in their next prompt


def judge(conversation: Conversation, checkout: Checkout, ending: Ending, *, must_run: bool) -> Reply:
    """With `must_run`, the checks run even if nothing has changed."""
    with Journal(Path(conversation.store.home)) as journal:
        return _Stop(conversation, checkout, ending, journal).answer(must_run=must_run)


def abandon(conversation: Conversation, checkout: Checkout, reason: str) -> None:
    with Journal(Path(conversation.store.home)) as journal:
        if journal.get(checkout.turn.run, "state"):
            _end(Run(journal.load(checkout.turn.run), checkout.workspace, journal), reason)


def _end(run: Run, reason: str) -> None:
    if run.state.status == "running":
        driver.feed(run, Stopped(reason=reason))
        driver.drive(run)


class _Stop:
    def __init__(self, conversation: Conversation, checkout: Checkout, ending: Ending, journal: Journal) -> None:
        self._conversation, self._checkout, self._ending = conversation, checkout, ending
        self._has_undone = authorship.accept_what_only_undoes(checkout)
        self._run = self._open_run(journal)

    def answer(self, *, must_run: bool) -> Reply:
        conversation, turn, run = self._conversation, self._checkout.turn, self._run
        consent.withdraw(conversation, self._checkout.memory.refusal)
        run.reminders = leftovers.reminders(conversation, self._checkout)
        if run.state.status == "running":  # or else a person has stopped it
            try:
                run.prepare(must_run=must_run or turn.has_excused_work or bool(turn.denied or run.state.judged))
                self._drive()
            except Exception:
                with suppress(Exception):
                    _end(run, "not verified: the stop hook failed")
                raise
        cannot_refuse = self._ending.cannot_refuse or ("" if turn.refusals < MOST_ATTEMPTS else _ENOUGH)
        if run.state.agenda and not cannot_refuse:
            turn.refusals += 1
            self._offer_a_way_past()
            guidance.leave(conversation.agent, conversation.session, notices.full_guidance(run, self._ending))
            return notices.refusal(run)
        lines = self._let_through(cannot_refuse)
        conversation.log("verdict", one_line(" ".join(lines) or handoff.headline(run.state)))
        end_turn(self._checkout, run, is_a_pause=self._ending.is_a_pause)
        quota.once_a_day(conversation, self._checkout)
        return Reply(notice="\n".join(lines))

    def _open_run(self, journal: Journal) -> TurnRun:
        conversation, checkout, turn = self._conversation, self._checkout, self._checkout.turn
        spec = spec_of(conversation, checkout)  # at every stop: so this process learns the secrets in its commands
        state = journal.load(turn.run) if journal.get(turn.run, "state") else None
        if state is None and turn.refusals > turn.refusals_of_earlier_runs:
            raise MechanismFailed("journal", f"run {turn.run} is gone from {journal.path}, and its strikes with it")
        if state and any(map(is_of_a_package, set(spec.checks(0)) - set(state.spec.checks(0)))):
            abandon(conversation, checkout, "the edits have reached another package, whose checks now count too")
            turn.begin_another_run()
            state = None
        state = state or driver.start(journal, spec, run=turn.run)
        return TurnRun(state, journal, conversation, checkout, self._ending)

    def _drive(self) -> None:
        run, conversation, ending = self._run, self._conversation, self._ending
        if isinstance(run.state.agenda[0], TakeBaseline):
            driver.feed(run, run.perform(run, run.state.agenda[0]))
        if isinstance(run.state.agenda[0], RunAgent):  # anything else is what a killed stop left undone
            event = read_report(run, conversation.agent, AgentReport(message=ending.message, blocked=ending.blocked))
            notes = (*event.notes, *([f"{ending.unsupported_claim}."] if ending.unsupported_claim else []))
            interventions = msgspec.convert(conversation.interventions, tuple[Intervention, ...])
            driver.feed(run, replace(event, notes=notes, interventions=interventions))
            conversation.interventions = []

        def is_for_the_conversation(effect: Effect) -> bool:
            is_a_question = isinstance(effect, Finish) and bool(effect.question)
            return isinstance(effect, RunAgent) or (is_a_question and outcome_of(run.state) in _NOBODY_WAITS)

        driver.drive(run, until=is_for_the_conversation, performer=run.perform)
        if run.state.gate and run.state.agenda:  # so no gate stays open, and no channel is told
            driver.feed(run, Stopped(reason=run.state.reason))
            driver.drive(run)

    @property
    def _objected(self) -> list[Finding]:
        verdict = self._run.state.latest
        return list(dict.fromkeys((*(verdict.blocking if verdict else ()), *self._run.unsettled)))

    def _offer_a_way_past(self) -> None:
        """`mulligan allow` lets the findings stand, and the failing tests if no finding accuses."""
        checkout, verdict, findings = self._checkout, self._run.state.latest, self._objected
        waiting = [matters.of_finding(checkout.root, finding, also=(finding.fingerprint,)) for finding in findings]
        is_only_red = verdict is not None and verdict.ran and not (verdict.green or verdict.blocking)
        red = {checkout.root: list(verdict.failing)} if verdict and is_only_red else None
        if not (waiting or red or self._run.state.agenda):
            return
        paths = {*(finding.path for finding in findings), *(verdict.tampered if verdict else ())}
        what = f"refused a stop: {notices.what_would_stand(findings, verdict if red else None)}"
        name = consent.offer(self._conversation, what, waiting, content=consent.content_of(checkout, paths), red=red)
        outlasts_the_next_stop = bool(waiting) and not self._run.state.agenda  # as the change stays in the tree
        checkout.memory.refusal = "" if outlasts_the_next_stop else name

    def _let_through(self, cannot_refuse: str) -> list[str]:
        run, conversation = self._run, self._conversation
        has_had_enough = bool(run.state.agenda) and cannot_refuse == _ENOUGH
        if run.state.agenda:
            why = notices.why(run.state)
            _end(run, f"not done, and {cannot_refuse}: {why}")
            lines = [f"Mulligan would have refused this stop, but {cannot_refuse}: {why}"]
        else:
            lines = notices.outcome(run, self._ending, conversation.task, has_undone=self._has_undone)
        outcome = outcome_of(run.state)
        is_handed_off = outcome in ("handed-off", "blocked") or has_had_enough
        if is_handed_off:
            conversation.handed_off = conversation.prompts
        if is_handed_off or (outcome != "verified" and self._objected):
            self._offer_a_way_past()
        left = departures.red_ones(self._checkout, run.checker, run.commands) if self._checkout.turn.departed else []
        return [*lines, *(f"Mulligan: {line}" for line in left), *run.reminders]
