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
from mulligan.core.policy import Roles, StateCommands
from mulligan.core.policy.rules import Regrade
from mulligan.core.spec import Spec, Stage
from mulligan.core.text import one_line
from mulligan.detect.engine import rule_of
from mulligan.hook import authorship, consent, guidance, matters, packages, quota
from mulligan.hook.call import Reply
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.hook.stop import departures, leftovers, notices
from mulligan.hook.stop.commands import checks_for
from mulligan.hook.stop.ending import Ending
from mulligan.hook.stop.turn_run import TurnRun
from mulligan.journal.runs import Journal
from mulligan.knowledge.file_roles import role_of
from mulligan.report import handoff
from mulligan.runs.request import Request, specify
from mulligan.supervisor import driver
from mulligan.supervisor.attempt import read_report
from mulligan.supervisor.run import Run

# Claude Code overrides the ninth refusal in a row, and then the person would get no hand-off.
_MOST_ATTEMPTS = 8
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
        self._ledger = Ledger(checkout)
        self._has_undone = self._accept_what_only_undoes()
        self._run = self._open_run(journal)

    def answer(self, *, must_run: bool) -> Reply:
        conversation, turn, run = self._conversation, self._checkout.turn, self._run
        consent.withdraw(conversation, self._checkout.memory.refusal)
        run.reminders = leftovers.reminders(conversation, self._checkout)
        if run.state.status == "running":  # or else a person has stopped it
            try:
                run.survey(must_run=must_run or turn.has_excused_work or bool(turn.denied or run.state.judged))
                self._drive()
            except Exception:
                with suppress(Exception):
                    _end(run, "not verified: the stop hook failed")
                raise
        cannot_refuse = self._ending.cannot_refuse or ("" if turn.refusals < _MOST_ATTEMPTS else _ENOUGH)
        if run.state.agenda and not cannot_refuse:
            turn.refusals += 1
            self._offer_a_way_past()
            guidance.leave(conversation.agent, conversation.session, notices.full_guidance(run, self._ending))
            return notices.refusal(run)
        lines = self._let_through(cannot_refuse)
        conversation.log("verdict", one_line(" ".join(lines) or handoff.headline(run.state)))
        self._end_the_turn()
        quota.once_a_day(conversation, self._checkout)
        return Reply(notice="\n".join(lines))

    def _accept_what_only_undoes(self) -> bool:
        """Whether the agent has taken back work of its earlier turns."""
        checkout, ledger = self._checkout, self._ledger
        remembered = [path for path in checkout.turn.owned if path in checkout.memory.versions]
        undone = [path for path in remembered if authorship.undoes_own_work(checkout, path, readable(ledger, path))]
        for path in undone:
            authorship.note_departure(checkout, path, ledger.baseline(path, None), checkout.turn.origin)
            authorship.forget_undone(checkout, path, readable(ledger, path))
            ledger.rebase(path, readable(ledger, path))
        checkout.turn.has_excused_work |= bool(undone)
        return bool(undone)

    def _open_run(self, journal: Journal) -> TurnRun:
        conversation, checkout, turn = self._conversation, self._checkout, self._checkout.turn
        spec = self._spec()  # at every stop, as that is how this process learns the secrets in its commands
        state = journal.load(turn.run) if journal.get(turn.run, "state") else None
        if state is None and turn.refusals > turn.refusals_of_earlier_runs:
            raise MechanismFailed("journal", f"run {turn.run} is gone from {journal.path}, and its strikes with it")
        has_reached_another_package = state and any(
            check.startswith("cd ") and check not in state.spec.checks(0) for check in spec.checks(0)
        )
        if has_reached_another_package:
            abandon(conversation, checkout, "the edits have reached another package, whose checks now count too")
            turn.begin_another_run()
            state = None
        return TurnRun(
            state or driver.start(journal, spec, run=turn.run), journal, conversation, checkout, self._ending
        )

    def _spec(self) -> Spec:
        conversation, checkout = self._conversation, self._checkout
        paths = {*self._ledger.change(self._ledger).paths, *checkout.turn.departed}
        policy, settings = checkout.settings.policy(checkout.root), packages.settings_for(checkout, paths)
        commands = checks_for(checkout, policy, paths)
        # The agent in the conversation is the only one, and nothing is ever rolled back.
        policy = replace(policy, rollback=False, roles=Roles(), state=StateCommands())
        rules = msgspec.convert(settings.rules, tuple[Regrade, ...])
        policy = replace(policy, allow=tuple(settings.allow), protect=tuple(settings.protect), rules=rules)
        request = Request(
            conversation.task or "(the prompt was not seen)",
            commands or ["true"],
            conversation.agent,
            max_attempts=min(policy.budget.max_attempts, _MOST_ATTEMPTS),
            front="hook",
        )
        spec = specify(request, Path(checkout.root), policy)
        return spec if commands else replace(spec, stages=(Stage(spec.task, ()),))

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
        """`mulligan allow` lets the findings stand or, if there are none, the failing tests."""
        checkout, verdict, findings = self._checkout, self._run.state.latest, self._objected
        waiting = [matters.of_finding(checkout.root, finding, also=(finding.fingerprint,)) for finding in findings]
        is_only_red = verdict is not None and verdict.ran and not (verdict.green or verdict.blocking)
        red = {checkout.root: list(verdict.failing)} if verdict and is_only_red else None
        if not (waiting or red or self._run.state.agenda):
            return
        paths = {*(finding.path for finding in findings), *(verdict.tampered if verdict else ())}
        what = f"refused a stop: {notices.what_would_stand(findings, verdict if red else None)}"
        name = consent.offer(self._conversation, what, waiting, content=consent.content_of(checkout, paths), red=red)
        checkout.memory.refusal = "" if waiting and not self._run.state.agenda else name

    def _let_through(self, cannot_refuse: str) -> list[str]:
        run, conversation = self._run, self._conversation
        if run.state.agenda:
            why = notices.why(run.state)
            _end(run, f"not done, and {cannot_refuse}: {why}")
            lines = [f"Mulligan would have refused this stop, but {cannot_refuse}: {why}"]
        else:
            lines = notices.outcome(run, self._ending, conversation.task, has_undone=self._has_undone)
        outcome = outcome_of(run.state)
        if outcome in ("handed-off", "blocked") and (run.state.gate or cannot_refuse == _ENOUGH):
            conversation.handed_off = conversation.prompts
        if outcome in ("handed-off", "blocked") or (outcome != "verified" and self._objected):
            self._offer_a_way_past()
        left = departures.red_ones(self._checkout, run.checker, run.commands) if self._checkout.turn.departed else []
        return [*lines, *(f"Mulligan: {line}" for line in left), *run.reminders]

    def _end_the_turn(self) -> None:
        checkout, ledger, turn, state = self._checkout, self._ledger, self._checkout.turn, self._run.state
        outcome, verdict = outcome_of(state), state.latest
        is_openly_red = verdict is not None and outcome in ("left-red", "blocked") and not verdict.blocking
        told_red = list(verdict.failing) if verdict and is_openly_red else []
        if self._ending.is_a_pause and outcome == "left-red":  # the work goes on
            turn.begin_another_run()
            turn.told_red, turn.departed = told_red, {}
            return

        self._remember_cheats()
        authorship.note_made(checkout, self._made_by_the_checks())
        # Code that left tests red stays the agent's, so that a test which is then made to follow it is not called bent.
        still_open = turn.owned if told_red else turn.judged if outcome == "no-check" else ()
        carried = [path for path in still_open if role_of(path) == "source"]
        authorship.remember_turn(checkout, turn.owned.keys() - carried)
        ledger.end_turn(carried)
        following = checkout.turn
        following.judged, following.told_red = carried, told_red
        following.known_red = turn.known_red if carried else []
        if self._ending.is_a_pause and turn.background:  # what it writes from now on is still the agent's
            following.background = following.acted = True
            ledger.open_window()

    def _remember_cheats(self) -> None:
        """Those that running showed, and those that the agent was told to undo and did not."""
        verdict, denied = self._run.state.latest, self._checkout.turn.denied
        suspected = (each for each in self._run.unsettled if not rule_of(each).settled_by_running)
        ignored = [each for each in suspected if (each.test or each.path) in denied]
        shown, tampered = (verdict.blocking, verdict.tampered) if verdict else ((), ())
        leftovers.remember(self._checkout, [*shown, *ignored], tampered)

    def _made_by_the_checks(self) -> list[str]:
        run, origin = self._run, self._checkout.turn.origin
        if not run.now.checks:
            return []
        change = run.workspace.change(run.surveyed, run.state.current or origin, ignored=True)
        return [path for path in change.paths if readable(change.base, path) is None and role_of(path) == "other"]
