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


def no_effect(history: History, call: ToolCall, change: Change, limits: LoopLimits) -> Sign | None:
    """The agent keeps rewriting its own fix, and run after run shows only what an earlier one showed.

    Both must reach the limit. A run that shows anything new has taught the agent something, and ends the streak.
    """
    result = _result(call, change)
    if result and result not in history.outputs:
        history.standstills = 0
    elif result and history.outputs[result] != history.changes:
        history.standstills += history.counts("standstill")
    if result:
        history.outputs.put(result, history.changes)
    is_a_rewrite = change.replaced >= _REWRITE
    rewrites = history.tally("rewrite", is_a_rewrite)
    if not result and not is_a_rewrite:
        return None
    return Sign("no-effect", "", min(rewrites, history.standstills), limits.rewrites)


def _result(call: ToolCall, change: Change) -> str:
    """A digest of what a run showed. A pass, a clean build and "patched" are meant to repeat, and have none."""
    if not call.runs or not call.output or call.green or change.scripted:
        return ""
    programs = [pair for pair in zip(call.commands, call.purposes, strict=True) if runs_program(pair[0])]
    if not call.red and all(only_builds(command) or purpose.kinds - {"test"} for command, purpose in programs):
        return ""
    return outcome.digest(outcome.without_line_numbers(call.output))
