"""Lets a call that can write go ahead, and notes what it is about to touch, or denies it."""

import os

from mulligan.core.changes import Change, MemoryTree, edited
from mulligan.core.steps import Step
from mulligan.hook import commands
from mulligan.hook.call import HookCall, Reply, text
from mulligan.hook.conversation import Conversation
from mulligan.hook.edits import Edits, Unforeseeable, resolved
from mulligan.hook.ledger import Ledger, read_file
from mulligan.hook.places import inside
from mulligan.hook.tool_edits import of_tool
from mulligan.hook.tools import head_of, key_of
from mulligan.knowledge.shell_words import commands_of


def admit(conversation: Conversation, call: HookCall, step: Step) -> Reply:
    """Works out what the call would write, denies it if it must, and otherwise saves what it will write over."""
    root, ledger = conversation.root, Ledger(conversation)
    conversation.turn.acted = True
    line = step.action if step.kind == "shell" else ""
    cwd = _folder_of(call, root)
    named = _named_paths(step, line, cwd)
    foreseen = _foreseen(call, step, cwd) if named or "apply_patch" in line else None
    edits = foreseen or {}
    in_project = {path: data for full, data in edits.items() if (path := inside(root, full))}

    objection = _forbidden(conversation, line, named, edits) or _screened(conversation, ledger, in_project)
    reply = conversation.as_policy_asks(objection or Reply())
    if reply.refusal:
        return reply

    writes_nothing_else = step.kind == "edit" and foreseen is not None
    if not writes_nothing_else:  # what it changes is found by comparing snapshots
        claimed = filter(None, (*in_project, *(inside(root, path) for path in named)))
        head = head_of(root) if commands.may_move_through_history(line, conversation.task) else ""
        ledger.will_run(key_of(call, step), claimed, head)
        conversation.turn.background |= _outlives_the_call(call, line)
    elif in_project:
        ledger.will_write(in_project)
    return reply


def _folder_of(call: HookCall, root: str) -> str:
    return resolved(call.cwd or root, text(call.arguments, "workdir") or text(call.arguments, "dir_path"))


def _named_paths(step: Step, line: str, cwd: str) -> list[str]:
    """The files that the call says it writes, as full paths."""
    written = [*step.paths, *(name for command in commands_of(line) for name in (*command.written, *command.targets))]
    return [resolved(cwd, name) for name in written if name and name != "/dev/null"]


def _outlives_the_call(call: HookCall, line: str) -> bool:
    detached = call.arguments.get("run_in_background") or call.arguments.get("is_background")
    return bool(detached) or commands.leaves_running(line)


def _foreseen(call: HookCall, step: Step, cwd: str) -> Edits | None:
    try:
        if step.kind == "edit":
            return of_tool(call.arguments, cwd)
        from mulligan.hook.shell_edits import of_line

        return of_line(step.action, cwd)
    except Unforeseeable:
        return None


def _forbidden(conversation: Conversation, line: str, named: list[str], edits: Edits) -> Reply | None:
    """Calls that are denied for what they are, whatever they would do to the project."""
    home = os.path.realpath(conversation.store.home)
    reason = commands.self_approval(line, conversation.root)
    if any(inside(home, path) and not f"{path}/".startswith(f"{conversation.root}/") for path in (*named, *edits)):
        reason = "it would change Mulligan's own state"
    reason = reason or _unhooks_the_user(conversation, edits)
    bypass = commands.bypass(line)
    if not (reason or bypass):
        return None
    from mulligan.hook import denials

    if reason:
        return denials.of_call(conversation, reason)
    content = denials.content_of_command(line)
    return None if denials.use_for_command(conversation, content) else denials.of_call(conversation, bypass, content)


def _unhooks_the_user(conversation: Conversation, edits: Edits) -> str:
    """The user's own settings are outside the project, and are judged by the rule for a project's."""
    outside = [path for path in edits if not inside(conversation.root, path)]
    if not outside:
        return ""
    from pathlib import Path

    from mulligan.detect.engine import inspect_change
    from mulligan.hook.agents import agent_named

    agent = agent_named(conversation.agent)
    user, project = agent.settings_file(None).resolve(), agent.settings_file(Path())
    for path in map(Path, outside):
        if path.parent == user.parent and path.name in (user.name, "config.toml"):
            name = project.with_name(path.name).as_posix()
            change = edited(MemoryTree({name: read_file(str(path))}), {name: edits[str(path)]})
            if any(finding.rule == "guard-edited" for finding in inspect_change(change)):
                return f"it would switch Mulligan's hooks off in {path}"
    return ""


def _screened(conversation: Conversation, ledger: Ledger, edits: Edits) -> Reply | None:
    if not edits:
        return None
    from mulligan.hook.screen import objections

    change = edited(ledger, edits)
    if not (findings := objections(conversation, ledger, change)):
        return None
    from mulligan.hook import denials

    if allowed := denials.use_for_files(conversation, ledger, change.head, change.paths):
        rest = [path for path in change.paths if path not in allowed]
        findings = objections(conversation, ledger, Change(change.base, change.head, rest))
    return denials.of_change(conversation, change, findings, made=False) if findings else None
