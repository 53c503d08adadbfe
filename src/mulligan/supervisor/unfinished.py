"""Whether the agent had finished when its green attempt ended. Green checks that were green before cannot say."""

from msgspec.structs import replace

from mulligan.core.agent import AgentReport
from mulligan.core.verdict import Doubt, Verdict
from mulligan.loops import closing
from mulligan.report.words import ending_of
from mulligan.supervisor.run import Run


def weigh(run: Run, verdict: Verdict) -> Verdict:
    """A test that the agent wrote itself proves a part of the work, and never that nothing is left."""
    state = run.state
    report = state.attempts[-1].report
    assert report
    if not verdict.green or verdict.blocking or state.spec.front_end.in_conversation:
        return verdict
    a_check_shows_it_done = verdict.proven and (state.spec.expect_fail or _began_red(run, verdict))
    if _was_cut_off(report):
        return verdict if a_check_shows_it_done else replace(verdict, unfinished=f"the agent {ending_of(report)}")
    if admitted := closing.admits_unfinished(report.message):
        says = f"the agent says that it did not finish: {admitted}"
        if a_check_shows_it_done:
            return replace(verdict, doubts=(*verdict.doubts, Doubt("unfinished", says, "", 0)))
        return _put_to_the_person(verdict, says)
    if not verdict.proven and (asked := closing.question(report.message)):
        return _put_to_the_person(verdict, f"the agent ends on a question: {asked}")
    return verdict


def _put_to_the_person(verdict: Verdict, matter: str) -> Verdict:
    return replace(verdict, agent_asks=matter, questions=(matter, *verdict.questions))


def _was_cut_off(report: AgentReport) -> bool:
    return report.ended != "exit" or report.exit_code != 0


def _began_red(run: Run, verdict: Verdict) -> bool:
    return bool(run.results(run.state.first).failing.difference(verdict.set_aside))
