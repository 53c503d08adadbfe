"""What the checks that ran since the last edit have shown."""

import re

from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.shell_words import Command
from mulligan.loops import outcome, staleness, summaries, verdicts
from mulligan.loops.calls import ToolCall
from mulligan.loops.edits import file_key
from mulligan.loops.history import History
from mulligan.loops.programs import runs_program
from mulligan.loops.purposes import KINDS, kinds_named
from mulligan.loops.statements import checks_said_to_pass
from mulligan.loops.suites import arguments_of_tests

_DELEGATES = ("task", "agent", "wait_agent", "taskoutput")
_COMPILED = (".go", ".rs", ".java", ".kt", ".scala", ".cs", ".swift", ".c", ".h", ".cc", ".cpp", ".hpp", ".ex", ".hs")
_ANNOUNCEMENT = 2000  # characters in which a task runner says what it starts


def note_checks(history: History, call: ToolCall) -> None:
    if call.step.kind == "other":
        _note_tool(history, call)
    if not call.runs:
        _note_late_result(history, call)
    if call.written and call.step.kind == "edit":
        _note_edit(history, staleness.code_edited(call.step))
    if call.commands and verdicts.never_ended(call):
        return
    history.tests_passed += sum(map(int, re.findall(r"\b(\d{1,7}) (?:tests? )?pass", call.summary)))
    for index, command in enumerate(call.commands):
        if command.program == "git:stash":
            _note_stash(history, command)
        elif command.written:
            _note_edit(history, staleness.code_written(history, call.commands, index))
            _note_other_checks(history, call, index)  # a linter that mends what it can has also checked the rest
        elif runs_program(command) and not history.stashed:
            _note_tests(history, call, index)
            _note_other_checks(history, call, index)


def note_report(history: History, report: str) -> None:
    """A subagent's runs are not seen, so its word is taken for them."""
    said = checks_said_to_pass(report)
    if "test" in said or outcome.shows_green(report):
        _note_whole_run(history, "passed")
    elif outcome.shows_red(summaries.of_tests(report)):
        _note_whole_run(history, "failed")
    for kind in sorted(said - {"test"}):
        history.other_checks.put(kind, [history.calls, "unclear"])


def _note_stash(history: History, command: Command) -> None:
    """Work is put aside to compare with, and brought back unchanged, so what runs meanwhile says nothing of it."""
    action = "".join(command.from_verb[1:2])
    if action not in ("list", "show"):
        history.stashed = action not in ("pop", "apply", "branch", "drop", "clear")


def _note_edit(history: History, paths: list[str]) -> None:
    if not paths:
        return
    history.unchecked_edit = history.calls
    history.stashed = False
    history.whole_run = []
    history.compiled |= any(path.endswith(_COMPILED) for path in paths)
    history.tests_passed = 0
    history.partial_runs.clear()
    history.other_checks.clear()
    for folder, _, name in (path.rpartition("/") for path in paths[:50]):
        history.only_tests_changed &= "test" in topics_of(name)
        history.untested_folders.put(file_key(folder))


def _note_tests(history: History, call: ToolCall, index: int) -> None:
    command, purpose = call.commands[index], call.purposes[index]
    chosen = purpose.chosen
    # A script of the agent's own is a test of sorts, though never the suite.
    own_script = tuple(word for word in command.words[:3] if history.files.get(file_key(word)))
    is_known_by_output = purpose.is_open and bool(call.summary) and not call.asks_for_tests
    if "test" in purpose.kinds or is_known_by_output:
        chosen = chosen or (own_script if arguments_of_tests(command) is None else ())
        verdict = verdicts.of_tests(call, index)
    elif own_script and not history.whole_run:
        chosen, verdict = own_script, verdicts.of_tests(call, index)
    elif purpose.is_general and not history.whole_run and verdicts.of_other_check(call, index) == "passed":
        verdict = "unclear"
    else:
        return
    only_hides_a_pass = verdict == "hidden" and history.whole_verdict == "passed"
    if verdict == "unrun":
        return
    if chosen:
        history.partial_runs.put(outcome.digest(*chosen), [history.calls, verdict])
        if verdict == "passed":
            _note_folders_tested(history, chosen)
    elif not only_hides_a_pass:
        _note_whole_run(history, verdict)


def _note_folders_tested(history: History, chosen: tuple[str, ...]) -> None:
    is_filtered = any(word.startswith("-") for word in chosen)
    for folder in (file_key(word.rstrip("/")) for word in chosen):
        if folder in history.untested_folders and not is_filtered:
            history.untested_folders[folder] = 0


def _note_whole_run(history: History, verdict: str) -> None:
    history.whole_run = [history.calls, verdict]
    history.partial_runs.clear()
    history.only_tests_changed = verdict == "passed"
    if verdict == "passed":
        history.untested_folders.clear()


def _note_other_checks(history: History, call: ToolCall, index: int) -> None:
    purpose = call.purposes[index]
    named = purpose.kinds - {"test"}
    if not named and not purpose.is_open:
        return
    verdict = verdicts.of_other_check(call, index)
    for kind in named:
        history.other_checks.put(kind, [history.calls, verdict])
    if purpose.is_open and verdict in ("passed", "unclear"):
        on_the_way = set(KINDS) if purpose.is_general else kinds_named(call.output[:_ANNOUNCEMENT])
        for kind in sorted(on_the_way - {"test", *history.other_checks}):
            history.other_checks.put(kind, [history.calls, "unclear"])


def _note_tool(history: History, call: ToolCall) -> None:
    """Results that come by another tool: a subagent, or one that is named for a check."""
    tool = call.step.tool
    if tool.lower() in _DELEGATES:
        note_report(history, call.ends)
    elif "test" in topics_of(tool) and (outcome.shows_green(call.ends) or outcome.shows_red(call.ends)):
        _note_whole_run(history, "failed" if outcome.shows_red(call.ends) else "passed")
    kinds = set(KINDS) if has_word(tool, ("diagnostics",)) else kinds_named(tool)
    for kind in sorted(kinds - {"test"}):
        history.other_checks.put(kind, [history.calls, "unclear"])


def _note_late_result(history: History, call: ToolCall) -> None:
    """A run was left in the background or sent to a file, and the agent now looks at what it printed."""
    runs = history.test_runs()
    if not runs or call.step.kind == "edit":
        return
    last_run = runs[-1]  # the history's own list, which is changed in place
    if call.waits:
        told = summaries.unlabelled(call.ends)
    elif last_run[1] == "hidden":
        told = summaries.of_tests(summaries.unlabelled(call.ends))
    else:
        return
    if outcome.shows_red(told) or outcome.shows_green(told):
        last_run[:] = history.calls, "failed" if outcome.shows_red(told) else "passed"
