"""How one check in a command line came out, by the exit code where that is its own, and else by the output."""

import re
from typing import Literal

from mulligan.knowledge.shell_words import Command
from mulligan.loops import outcome, summaries
from mulligan.loops.calls import ToolCall
from mulligan.loops.programs import runs_program
from mulligan.loops.purposes import kinds_named

# `unclear` accuses nobody. `unrun` says nothing, so what was known before it stands.
Verdict = Literal["passed", "failed", "hidden", "empty", "unclear", "unrun"]
_PIPES = ("|", "|&")


def of_tests(call: ToolCall, index: int) -> Verdict:
    told = call.summary or call.ends
    if outcome.shows_no_tests(call.ends):
        return "empty"
    if outcome.shows_red(told):
        return "failed"
    if _exit_is_hidden(call, index):
        return _echoed_exit(call, index) or _shown_to_pass(call, index, told)
    if not call.step.failed:
        return "passed"
    is_followed = any(command.then == "&&" for command in call.commands[index:])
    if is_followed and outcome.shows_green(told):  # the exit code is that of a later command, such as a linter
        return "passed"
    may_not_have_begun = not call.summary and any(map(runs_program, call.commands[:index]))
    return "unrun" if may_not_have_begun else "failed"


def of_other_check(call: ToolCall, index: int) -> Verdict:
    """A compiler or a linter that has nothing to say has passed."""
    is_hidden = _exit_is_hidden(call, index)
    if is_hidden and (echoed := _echoed_exit(call, index)):
        return echoed
    exit_tells = not is_hidden and call.step.exit_code is not None
    went_wrong = call.step.failed if exit_tells else summaries.shows_errors(call.ends)
    if not went_wrong:
        is_silenced = is_hidden and "/dev/null" in call.commands[index].targets and not call.ends
        return "hidden" if is_silenced else "passed"
    return "failed" if _is_to_blame(call, index) else "unclear"


def _is_to_blame(call: ToolCall, index: int) -> bool:
    """Whether the errors of a line with several programs are this one's. The last either failed or never ran."""
    if call.summary:
        return False
    later = [at for at in range(index + 1, len(call.commands)) if runs_program(call.commands[at])]
    only_tests_follow = all(call.purposes[at].kinds == {"test"} for at in later)
    errors = summaries.of_errors(call.ends)
    names_this_check = bool(call.purposes[index].kinds & kinds_named(summaries.without_diagnostics(errors)))
    return not later or names_this_check or (only_tests_follow and bool(errors))


def never_ended(call: ToolCall) -> bool:
    """It was denied, cancelled or cut off."""
    return call.step.failed and call.step.exit_code is None and not (call.summary or summaries.shows_errors(call.ends))


def _exit_is_hidden(call: ToolCall, index: int) -> bool:
    """Whether the line could exit 0 though this command failed. `a && b | tail` hides that of `b` alone."""
    later = call.commands[index:]
    is_piped = later[0].then in _PIPES and "pipefail" not in call.step.action
    ends_at_a_failure = any(map(_sets_errexit, call.commands[:index]))
    passing_on = ("&&", *_PIPES, ";", "\n") if ends_at_a_failure else ("&&", *_PIPES)
    goes_on_regardless = any(command.then not in passing_on for command in later[:-1])
    return is_piped or goes_on_regardless or later[-1].then == "&"


def _sets_errexit(command: Command) -> bool:
    return command.program == "set" and any(re.fullmatch(r"-[a-z]*e[a-z]*|errexit", word) for word in command.words)


def _echoed_exit(call: ToolCall, index: int) -> Verdict | None:
    line = call.step.action
    is_echoed = "PIPESTATUS" in line or ("$?" in line and call.commands[index].then != "|")
    if is_echoed and (shown := re.search(r"\b(\d{1,3})$", call.ends[-20:])):
        return "failed" if int(shown[1]) else "passed"
    return None


def _shown_to_pass(call: ToolCall, index: int, told: str) -> Verdict:
    filters = _filters_after(call.commands, index)
    if any(_may_drop_a_failure(command, call.step.result) for command in filters):
        return "passed" if re.search(r"\d passed", told) else "hidden"
    looked_for_failures = any(map(_looks_for_failures, filters))
    return "passed" if looked_for_failures or call.summary or outcome.shows_green(told) else "hidden"


def _filters_after(commands: list[Command], index: int) -> list[Command]:
    end = next((at for at in range(index, len(commands)) if commands[at].then not in _PIPES), index)
    return commands[index + 1 : end + 1]


def _may_drop_a_failure(command: Command, output: str) -> bool:
    if command.program == "head":
        most = re.search(r"\d{1,9}", " ".join(command.words[1:]))
        return output.strip().count("\n") + 1 >= (int(most[0]) if most else 10)
    if command.program in ("grep", "egrep", "rg"):
        return "-v" not in command.words and not _looks_for_failures(command)
    return command.program in ("sed", "awk")


def _looks_for_failures(command: Command) -> bool:
    return "-v" not in command.words and any("fail" in word.lower() for word in command.operands)
