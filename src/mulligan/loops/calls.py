"""The facts about one tool call that the rules work from."""

from typing import NamedTuple

from mulligan.core.steps import Step
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.shell_words import Command, commands_of, names
from mulligan.loops import outcome, summaries
from mulligan.loops.programs import asks_status, files_printed, only_waits, runs_program
from mulligan.loops.purposes import Purpose, purpose_of

_WAITING_TOOLS = names(
    "bashoutput taskoutput write_stdin wait wait_agent sleep poll process monitor read_background_output "
    "read_bash read_agent"
)
_READING = names("read view get open list search")
_FILES = names("file files directory dir")


class ToolCall(NamedTuple):
    step: Step
    commands: list[Command]
    purposes: list[Purpose]  # one for each command
    output: str  # the result, without timings and addresses
    ends: str  # of that, without a task runner's labels
    summary: str  # the lines of those that give the results of tests which this call ran
    action: str  # digest of what was asked
    sight: str  # digest of what was asked and what came back
    written: tuple[str, ...]  # files that it changed, as far as the call shows
    runs: bool  # it ran a program, as opposed to reading or writing files
    asks_for_tests: bool  # by its words
    waits: bool
    red: bool  # a program failed, by its exit code or by what it printed
    green: bool  # tests passed
    failing: int  # how many tests failed, where the output says
    failure: outcome.Failure | None

    @property
    def tests(self) -> bool:
        return self.asks_for_tests or bool(self.summary)

    @property
    def only_reads(self) -> bool:
        if self.step.kind == "other":
            return has_word(self.step.tool, _READING) and has_word(self.step.tool, _FILES)
        return not self.runs

    @property
    def checks_status(self) -> bool:
        return not self.step.failed and any(map(asks_status, self.commands))


def call_of(step: Step) -> ToolCall:
    commands = commands_of(step.action) if step.kind == "shell" else []
    written = _written(step, commands)
    runs = any(map(runs_program, commands))
    purposes = [purpose_of(command) for command in commands]
    asks_for_tests = any("test" in purpose.kinds for purpose in purposes)
    pauses = step.tool.lower() in _WAITING_TOOLS or any(map(only_waits, commands))
    # Timings in a file that was read are content.
    output = outcome.steady(step.result) if runs or pauses or step.kind == "other" else step.result.strip()
    ends = summaries.unlabelled(outcome.ends_of(output)) if runs else outcome.ends_of(output)
    may_test = asks_for_tests or (any(purpose.is_open for purpose in purposes) and not _prints_old_files(commands))
    # Two subagents that make the same call, or meet the same failure, repeat nothing.
    action = outcome.digest(step.subagent + step.tool, _asked(step, commands, pauses), *step.paths, step.old, step.new)
    edited = step.kind == "edit" and not step.failed  # no result of an edit says more than that it was made
    red = runs and (step.failed or outcome.shows_red(ends))
    shell_failed = bool(commands) and step.failed
    failure = outcome.failure_in(ends) if red or shell_failed else None
    return ToolCall(
        step=step,
        commands=commands,
        purposes=purposes,
        output=output,
        ends=ends,
        summary=summaries.of_tests(ends) if may_test else "",
        action=action,
        sight=outcome.digest(action, "" if edited else output, str(step.exit_code)),
        written=written,
        runs=runs,
        asks_for_tests=asks_for_tests,
        waits=pauses and not asks_for_tests and not written,
        red=red,
        green=runs and not red and outcome.shows_green(ends),
        failing=outcome.failed_count(output) if red else 0,
        failure=failure and failure._replace(key=step.subagent + failure.key),
    )


def _prints_old_files(commands: list[Command]) -> bool:
    """Then results in the output may be those of an earlier run."""
    fresh = {path for command in commands for path in command.targets}
    return any(path not in fresh for command in commands for path in files_printed(command))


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
