"""The facts about one tool call that the rules work from."""

from typing import NamedTuple

from mulligan.core.steps import Step
from mulligan.knowledge.shell_words import Command, commands_of, names
from mulligan.loops import outcome
from mulligan.loops.programs import only_waits, runs_program
from mulligan.loops.suites import arguments_of_tests

_WAITING_TOOLS = names(
    "bashoutput taskoutput write_stdin wait wait_agent sleep poll process monitor read_background_output"
)
_STATUS_PROGRAMS = names("curl wget gh glab kubectl docker podman ps pgrep jobs systemctl squeue aws gcloud az nc")


class ToolCall(NamedTuple):
    step: Step
    commands: list[Command]
    output: str  # the result, without timings and addresses
    action: str  # digest of what was asked
    sight: str  # digest of what was asked and what came back
    written: tuple[str, ...]  # files that it changed, as far as the call shows
    runs: bool  # it ran a program, as opposed to reading or writing files
    tests: bool
    waits: bool
    red: bool  # a program failed, by its exit code or by what it printed
    green: bool  # tests passed
    failing: int  # how many tests failed, where the output says
    failure: outcome.Failure | None

    @property
    def checks_status(self) -> bool:
        return not self.step.failed and any(command.program in _STATUS_PROGRAMS for command in self.commands)


def call_of(step: Step) -> ToolCall:
    commands = commands_of(step.action) if step.kind == "shell" else []
    if step.kind == "edit":
        written = () if step.failed else step.paths or ("",)
    else:
        written = tuple(path for command in commands for path in command.written)
    runs = any(runs_program(command) for command in commands)
    tests = runs and any(arguments_of_tests(command) is not None for command in commands)
    waits = step.tool.lower() in _WAITING_TOOLS or any(only_waits(command) for command in commands)
    if waits and commands:  # backing off does not make it another question
        asked = " ".join(word for command in commands if not only_waits(command) for word in command.words)
    else:
        asked = step.action.strip()
    # Timings in a file that was read are content, but no result of an edit says more than that it was made.
    output = outcome.steady(step.result) if runs or waits or step.kind == "other" else step.result.strip()
    action = outcome.digest(step.tool, asked, *step.paths, step.old, step.new)
    sight = outcome.digest(action, "" if step.kind == "edit" and written else output, str(step.exit_code))
    red = runs and (step.failed or outcome.shows_red(outcome.ends_of(output)))
    green = runs and not red and outcome.shows_green(outcome.ends_of(output))
    waits = waits and not tests and not written
    failing = outcome.failed_count(output) if red else 0
    failure = outcome.failure_in(outcome.ends_of(output)) if red or (commands and step.failed) else None
    return ToolCall(step, commands, output, action, sight, written, runs, tests, waits, red, green, failing, failure)
