"""What the test runs since the last edit have shown."""

import re

from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import has_word, last_word
from mulligan.knowledge.shell_words import Command
from mulligan.loops import outcome
from mulligan.loops.calls import ToolCall
from mulligan.loops.edits import file_key
from mulligan.loops.history import History
from mulligan.loops.programs import runs_program
from mulligan.loops.suites import arguments_of_tests, chosen_tests

_PROSE = (".md", ".rst", ".txt", ".adoc", ".patch", ".diff", "LICENSE", "CHANGELOG", ".gitignore")
_DELEGATES = ("task", "agent", "wait_agent")
_CACHES = ("cache", "caches", "pycache", "eslintcache")
_SELECTING = ("head", "grep", "rg", "egrep", "sed", "awk")  # what they let through may leave a failure out


def note_checks(history: History, call: ToolCall, moved: bool) -> None:
    if call.step.kind == "other":
        _note_report(history, call)
    if moved and (not call.written or (call.step.kind == "edit" and any(map(_is_code, call.written)))):
        _note_edit(history)
    for index, command in enumerate(call.commands):
        if command.program == "git:stash":  # put aside to compare with, and brought back unchanged
            action = command.operands[1:2]
            history.stashed = history.stashed if action in (["list"], ["show"]) else action not in (["pop"], ["apply"])
        elif moved and _changes_code(history, command):
            _note_edit(history)
        elif runs_program(command) and not history.stashed:
            _note_run(history, call, index)


def _note_edit(history: History) -> None:
    history.unchecked_edit, history.stashed, history.whole_run = history.calls, False, []
    history.partial_runs.clear()


def _note_run(history: History, call: ToolCall, index: int) -> None:
    command = call.commands[index]
    arguments = arguments_of_tests(command)
    if arguments is None:
        # A script of the agent's own is a test of sorts, though never the suite.
        chosen = [word for word in command.words[:3] if history.files.get(file_key(word))]
        if not chosen or history.whole_run:
            return
    else:
        chosen = chosen_tests(arguments)
    run = [history.calls, _verdict(call, index)]
    if chosen:
        history.partial_runs.put(outcome.digest(*chosen), run)
    else:
        history.whole_run = run
        history.partial_runs.clear()


def _note_report(history: History, call: ToolCall) -> None:
    """Results that come by another tool: a run left in the background, a subagent, a test tool."""
    output, tool = outcome.ends_of(call.output), call.step.tool.lower()
    runs = [run for run in (history.whole_run, *history.partial_runs.values()) if run]
    if not (call.waits and runs) and tool not in _DELEGATES and "test" not in topics_of(call.step.tool):
        return
    verdict = "failed" if outcome.shows_red(output) else "passed" if outcome.shows_green(output) else ""
    if verdict and call.waits and runs:
        runs[-1][:] = history.calls, verdict
    elif verdict:
        history.whole_run = [history.calls, verdict]
        history.partial_runs.clear()


def _verdict(call: ToolCall, index: int) -> str:
    output, later = outcome.ends_of(call.output), call.commands[index:]
    kept = ("&&", "|", "|&") if "pipefail" in call.step.action else ("&&",)
    hidden = any(command.then not in kept for command in later[:-1]) or later[-1].then == "&"
    if outcome.shows_no_tests(output):
        return "empty"
    if outcome.shows_red(output):
        return "failed"
    if not hidden:
        # The exit code is that of the last command, such as a linter after the tests.
        passed = not call.step.failed or (len(later) > 1 and outcome.shows_green(output))
        return "passed" if passed else "failed"
    echoed = "PIPESTATUS" in call.step.action or ("$?" in call.step.action and later[0].then != "|")
    if echoed and (shown := re.search(r"\b(\d{1,3})$", output[-20:])):
        return "failed" if int(shown[1]) else "passed"
    if later[0].then == "|" and any(command.program in _SELECTING for command in later):
        return "passed" if re.search(r"\d passed", output) else "hidden"
    return "passed" if outcome.shows_green(output) else "hidden"


def _is_code(path: str) -> bool:
    return not path.endswith(_PROSE) or has_word(path, ("requirements",)) or path.endswith("CMakeLists.txt")


def _changes_code(history: History, command: Command) -> bool:
    """Tidying up after a test run does not make it stale."""
    if not any(map(_is_code, command.written)) or command.program in ("mkdir", "rmdir"):
        return False
    if command.program == "rm":
        return not all(history.files.get(file_key(path)) or _is_litter(path) for path in command.operands)
    new_branch = command.program in ("git:checkout", "git:switch") and not {"-b", "-c"}.isdisjoint(command.words)
    return not new_branch and not all(map(_is_litter, command.written))


def _is_litter(path: str) -> bool:
    name = path.rstrip("/").rpartition("/")[2]
    is_cache = last_word(name) in _CACHES
    return is_cache or name.endswith((".log", ".pyc", ".bak", ".orig")) or name.lstrip(".") == "coverage"
