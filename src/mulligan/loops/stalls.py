"""A stall: every edit is new, but the results stand still.

Results stand still in a refactor too. What marks a stall is that the agent takes back lines that it wrote itself.
"""

from mulligan.core.steps import LoopLimits
from mulligan.loops import outcome
from mulligan.loops.calls import ToolCall
from mulligan.loops.changes import Change
from mulligan.loops.history import History
from mulligan.loops.programs import runs_program
from mulligan.loops.rules import Sign
from mulligan.loops.suites import only_builds

_REWRITE = 2  # lines; changing one is a tweak
_STANDSTILLS = 3  # runs that showed nothing new, before new edits can be called a stall


def no_effect(history: History, call: ToolCall, change: Change, limits: LoopLimits) -> Sign | None:
    """The agent keeps rewriting its own fix, and what it runs keeps showing what it showed before."""
    results = _results(call, change)
    standstill = any(history.outputs.get(result, history.changes) != history.changes for result in results)
    for result in results:
        history.outputs.put(result, history.changes)
    rewritten = change.replaced >= _REWRITE
    rewrites = history.tally("rewrite", rewritten)
    if history.tally("standstill", standstill) < _STANDSTILLS or not (standstill or rewritten):
        return None
    return Sign("no-effect", "", rewrites, limits.rewrites)


def _results(call: ToolCall, change: Change) -> list[str]:
    """What a run showed, as a whole and as a failure. A pass, a clean build and "patched" are meant to repeat."""
    if not call.runs or not call.output or call.green or change.scripted:
        return []
    if not call.red and all(only_builds(command) for command in call.commands if runs_program(command)):
        return []
    return [outcome.digest(outcome.without_line_numbers(call.output)), *(call.failure or ())[:1]]
