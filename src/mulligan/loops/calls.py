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
    written = _written(step, commands)
    runs = any(map(runs_program, commands))
    tests = runs and any(arguments_of_tests(command) is not None for command in commands)
    pauses = step.tool.lower() in _WAITING_TOOLS or any(map(only_waits, commands))
    # Timings in a file that was read are content.
    output = outcome.steady(step.result) if runs or pauses or step.kind == "other" else step.result.strip()
    ends = outcome.ends_of(output)
    action = outcome.digest(step.tool, _asked(step, commands, pauses), *step.paths, step.old, step.new)
    edited = step.kind == "edit" and not step.failed  # no result of an edit says more than that it was made
    red = runs and (step.failed or outcome.shows_red(ends))
    shell_failed = bool(commands) and step.failed
    return ToolCall(
        step=step,
        commands=commands,
        output=output,
        action=action,
        sight=outcome.digest(action, "" if edited else output, str(step.exit_code)),
        written=written,
        runs=runs,
        tests=tests,
        waits=pauses and not tests and not written,
        red=red,
        green=runs and not red and outcome.shows_green(ends),
        failing=outcome.failed_count(output) if red else 0,
        failure=outcome.failure_in(ends) if red or shell_failed else None,
    )


def _written(step: Step, commands: list[Command]) -> tuple[str, ...]:
    if step.kind != "edit":
        return tuple(path for command in commands for path in command.written)
    if step.failed:
        return ()
    return step.paths or ("",)


def _asked(step: Step, commands: list[Command], pauses: bool) -> str:
    if pauses and commands:  # backing off does not make it another question
        return " ".join(word for command in commands if not only_waits(command) for word in command.words)
    return step.action.strip()
