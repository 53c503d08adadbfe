"""Asks a read-only agent for a way forward: the helper, or a link of the escalation chain."""

import re
import time

from mulligan.core.delegation import EVIDENCE, Reply, delegation
from mulligan.core.diagnosis import EVIDENCE as KNOWN_EVIDENCE
from mulligan.core.effects import Consult
from mulligan.core.events import Advice, Advised
from mulligan.journal.breakers import Breaker
from mulligan.knowledge import task_wording
from mulligan.redact import redact
from mulligan.report import guidance
from mulligan.supervisor.attempt import agent_named
from mulligan.supervisor.read_only import Adviser
from mulligan.supervisor.run import Run

_SECTIONS = ("diagnosis", "root cause", "strategy")
_CAUSES = {cause for cause, _, _ in KNOWN_EVIDENCE.values()}


def consult(run: Run, effect: Consult) -> Advised:
    """A reply that is missing, unsupported or unsound gives way to Mulligan's own strategy."""
    state = run.state
    own = Advice(agent="", trigger=effect.trigger, strategy=guidance.own_strategy(state, effect.trigger))
    if not effect.agent:
        return Advised(own)
    agent = agent_named(run.policy, effect.agent)
    breaker = Breaker(run.journal, f"advice from {agent.name}", run.policy.roles.cool_down)
    adviser = Adviser(run, effect.agent, agent)
    if adviser.budget_is_spent:
        return Advised(own, (f"{effect.agent} was not asked: the run's budget is spent.",))
    if not breaker.admits(time.time()):
        return Advised(own, (f"{effect.agent} was not asked: its breaker is open after three failures in a row.",))

    run.say(f"asking {effect.agent} ({effect.trigger})")
    asking = delegation(redact(guidance.question(state, effect.trigger)), _SECTIONS, _context(run))
    with adviser.at_work():
        prompt = next(asking)
        try:
            while True:
                report = adviser.ask(prompt)
                failed = report.exit_code or report.fault or report.message.strip() == prompt.strip()[-4000:]
                prompt = asking.send("" if failed else report.message)
        except StopIteration as end:
            reply: Reply = end.value

    problem = _problem(reply)
    breaker.record(not problem, time.time())
    cost, notes = adviser.cost, adviser.notes
    if problem:
        notes.append(f"The reply of {effect.agent} was set aside: {problem}.")
        return Advised(Advice(agent="", trigger=effect.trigger, strategy=own.strategy, cost=cost), tuple(notes))
    named = re.sub(r"[\s_]+", "-", reply.sections.get("diagnosis", "").lower())
    advice = Advice(
        agent=effect.agent,
        trigger=effect.trigger,
        strategy=reply.sections["strategy"],
        cause=next((cause for cause in sorted(_CAUSES) if named.startswith(cause)), ""),
        root_cause=f"{reply.sections.get('root cause', '')} (evidence: {reply.sections[EVIDENCE]})".strip(),
        grade=reply.grade,
        cost=cost,
    )
    return Advised(advice, tuple(notes))


def _problem(reply: Reply) -> str:
    if reply.grade in ("low", "failed") or "strategy" not in reply.sections:
        return f"it was graded {reply.grade}, lacking {', '.join(reply.missing)}"
    return "it advises skipping or deleting tests" if task_wording.asks_fewer_tests(reply.sections["strategy"]) else ""


def _context(run: Run) -> list[str]:
    """What each retry adds: the check's output, then the last attempt's diff."""
    latest, last = run.state.latest, run.state.attempts[-1]
    pieces = (
        [check.output[-3000:] for check in run.results(latest).checks if not check.green]
        if latest and latest.ran
        else []
    )
    diff = run.workspace.patch(last.before, last.saved).decode(errors="replace") if last.saved else ""
    return [
        "\n".join(pieces) or "The checks printed nothing.",
        redact(diff)[:4000] or "The last attempt changed nothing.",
    ]
