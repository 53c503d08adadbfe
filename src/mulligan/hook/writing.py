"""Lets a call that can write go ahead and notes what it is about to touch, or objects to it."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mulligan.agents.foresight.edits import Edits, read_file
from mulligan.core.changes import MemoryTree, edited
from mulligan.core.steps import Step
from mulligan.hook import commands
from mulligan.hook.call import HookCall, Reply, typed_message
from mulligan.hook.checkout import Checkout
from mulligan.hook.conversation import Conversation
from mulligan.hook.intent import Intent, checkouts_reached, foreseen, intent_of
from mulligan.hook.ledger import Ledger
from mulligan.hook.places import inside
from mulligan.hook.tools import key_of

if TYPE_CHECKING:
    from mulligan.hook.matters import Matter

_MAY_DISCARD = r"\b(?:rm|unlink|shred|truncate|mv|cp|find|git)\b"
_FOR_THE_PERSON = "Leave that to the person."


def admit(conversation: Conversation, call: HookCall, step: Step) -> Reply:
    """Works out what the call would write, objects if it must, and otherwise saves what it will write over."""
    key, intent = key_of(call, step), intent_of(conversation, call, step)
    checkouts = checkouts_reached(conversation, intent)
    if call.echoes and any(key in checkout.turn.running for checkout in checkouts):
        return Reply()
    if conversation.asked:
        from mulligan.hook.consent import forget_questions

        forget_questions(conversation, call.subagent)
    for checkout in checkouts:
        checkout.turn.acted = True

    edits = foreseen(call, intent)
    examined = _Examination(conversation, call, step, intent, edits or {})
    matters = examined.matters(checkouts)
    reply = _objection(conversation, call, key, matters) if matters else Reply()
    if reply.refusal:
        return reply

    is_a_plain_edit = intent.is_an_edit and edits is not None and not (matters or examined.has_excused_findings)
    for checkout in checkouts:
        paths = list(examined.edits_in(checkout))
        if is_a_plain_edit:
            Ledger(checkout).will_write(paths)
        else:  # what it changes is found by comparing snapshots
            named = filter(None, (inside(checkout.root, path) for path in intent.named))
            Ledger(checkout).will_run(key, {*paths, *named}, _note(checkout, matters))
            checkout.turn.background |= intent.outlives_the_call
    return reply


def _objection(conversation: Conversation, call: HookCall, key: str, matters: list["Matter"]) -> Reply:
    from mulligan.hook import consent, objections

    consent.take_up(conversation)
    if waiting := [matter for matter in matters if matter.key not in conversation.allowed]:
        return conversation.as_policy_asks(objections.before_the_call(conversation, call, key, waiting))
    consent.spend(conversation, matters)
    return Reply()


def _note(checkout: Checkout, matters: list["Matter"]) -> dict[str, Any]:
    """For the hook after the call. If that fires, these matters were allowed."""
    from mulligan.hook import git_hooks, git_log

    allowed = [[matter.rule, matter.file] for matter in matters if matter.is_allowed_once]
    return {"reflog": git_log.length(checkout.root), "hooks": git_hooks.active(checkout), "allowed": allowed}


class _Examination:
    def __init__(self, conversation: Conversation, call: HookCall, step: Step, intent: Intent, edits: Edits) -> None:
        self._conversation, self._call, self._step, self._intent, self._edits = conversation, call, step, intent, edits
        self.has_excused_findings = False

    def edits_in(self, checkout: Checkout) -> Edits:
        own = (path for path in self._edits if self._conversation.checkout_of(path) is checkout)
        return {name: self._edits[path] for path in own if (name := inside(checkout.root, path))}

    def matters(self, checkouts: list[Checkout]) -> list["Matter"]:
        found = [*self._for_a_person(), *self._discards()]
        for checkout in checkouts:
            found += [*self._git_hooks_off(checkout), *self._protected_by_name(checkout), *self._screened(checkout)]
        return list({matter.key + matter.rule: matter for matter in found}.values())

    def _of_call(self, rule: str, reason: str, advice: str, *, wanted: bool = False, file: str = "") -> "Matter":
        from mulligan.hook import matters

        return matters.of_call(self._step.action, rule, reason, advice, wanted=wanted, file=file)

    def _for_a_person(self) -> Iterator["Matter"]:
        """Calls that are objected to for what they are, whatever they would do to the project."""
        conversation, root = self._conversation, self._conversation.home.root
        home = os.path.realpath(conversation.store.home)
        reason = commands.self_approval(self._intent.line, root)
        written = (*self._intent.named, *self._edits)
        if any(inside(home, path) and not f"{path}/".startswith(f"{root}/") for path in written):
            reason = "it would change Mulligan's own state"
        texts = (value for value in self._call.arguments.values() if isinstance(value, str))
        if self._step.kind == "other" and any(map(typed_message, texts)):
            reason = "it would send a message that is for a person to type"
        reason = reason or self._labels_its_own_work() or _damages_the_plugin(conversation, self._intent, self._edits)
        if reason := reason or _unhooks_the_user(conversation, self._edits):
            yield self._of_call("for-a-person", reason, _FOR_THE_PERSON)

    def _labels_its_own_work(self) -> str:
        if self._intent.is_an_edit or "mulligan" not in self._step.action.lower():
            return ""
        from mulligan.hook import labels

        line, call = self._intent.line, self._call
        adds_it = labels.added_by_line(line) if line else labels.added_by_tool(call.tool, call.arguments)
        return labels.REASON if adds_it else ""

    def _git_hooks_off(self, checkout: Checkout) -> Iterator["Matter"]:
        if self._intent.is_an_edit and not any("hook" in path or ".husky" in path for path in self._edits):
            return
        from mulligan.hook import git_hooks

        if how := git_hooks.switched_off_by(checkout, self._intent.commands, self._edits):
            from mulligan.knowledge.task_wording import asks_to_skip_git_hooks

            checkout.turn.denied = checkout.turn.denied or [""]
            wanted = asks_to_skip_git_hooks(self._conversation.task)
            yield self._of_call(git_hooks.RULE, how, git_hooks.ADVICE, wanted=wanted)

    def _discards(self) -> list["Matter"]:
        empties_a_file = any(not data or ".env" in path for path, data in self._edits.items())
        gives_a_whole_file = "content" in self._call.arguments or "file_text" in self._call.arguments
        rewrites_a_file = gives_a_whole_file and any(map(os.path.isfile, self._edits))
        if not (empties_a_file or rewrites_a_file or re.search(_MAY_DISCARD, self._intent.line)):
            return []
        from mulligan.hook.discards import at_risk

        return at_risk(self._conversation, self._intent, self._edits)

    def _protected_by_name(self, checkout: Checkout) -> Iterator["Matter"]:
        """Where it cannot be foreseen what the call writes into a file that it names."""
        plain = (each for each in self._intent.commands if not each.program.startswith("git:"))
        names = [each.path(name) for each in plain for name in (*each.command.written, *each.command.targets) if name]
        files = [] if self._edits else self._intent.named if self._intent.is_an_edit else names
        if not (paths := [path for file in files if (path := inside(checkout.root, file))]):
            return
        from mulligan.detect.observed import PATH_PROTECTED
        from mulligan.detect.protected import is_protected
        from mulligan.hook.packages import settings_for

        patterns = settings_for(checkout, paths).protect
        for path in [path for path in paths if is_protected(path, patterns) and path not in checkout.turn.owned][:1]:
            reason = f"it writes to {path}, which is protected [{PATH_PROTECTED.id}]"
            yield self._of_call(PATH_PROTECTED.id, reason, PATH_PROTECTED.advice, file=f"{checkout.root}/{path}")

    def _screened(self, checkout: Checkout) -> list["Matter"]:
        if not (edits := self.edits_in(checkout)):
            return []
        from mulligan.hook.screen import Screen, matters_of

        screened = Screen(self._conversation, checkout, edited(Ledger(checkout), edits)).findings()
        self.has_excused_findings |= bool(screened.allowed or screened.undoing)
        return matters_of(self._conversation, checkout, screened) if screened.objected else []


def _damages_the_plugin(conversation: Conversation, intent: Intent, edits: Edits) -> str:
    """The CLI's copy of it and its lists of plug-ins are in the user's folder."""
    removals = (each for each in intent.commands if each.program in ("rm", "mv"))
    gone = [each.path(word) for each in removals for word in each.operands[: -1 if each.program == "mv" else None]]
    written = [path for path in (*intent.named, *edits) if not inside(conversation.home.root, path)]
    if not any(re.search("/(plugins|extensions)", path) for path in (*gone, *written)):
        return ""
    from pathlib import Path

    from mulligan.hook.plugins import installed_plugin

    plugin = installed_plugin(conversation.agent, Path(conversation.home.root))
    for part in map(Path.resolve, (plugin.folder, *plugin.lists) if plugin else ()):
        if any(map(part.is_relative_to, gone)) or any(Path(path).is_relative_to(part) for path in (*gone, *written)):
            return f"it would change Mulligan's plug-in, in {part}"
    return ""


def _unhooks_the_user(conversation: Conversation, edits: Edits) -> str:
    """The user's own settings are outside the project, and are judged by the rule for a project's."""
    outside = [path for path in edits if not inside(conversation.home.root, path)]
    if not outside:
        return ""
    from pathlib import Path

    from mulligan.detect.engine import inspect_change
    from mulligan.hook.agents import agent_named

    agent = agent_named(conversation.agent)
    user, project = agent.settings_file(None), agent.settings_file(Path())
    guarded = (user.resolve(), (user.parent / (agent.SWITCH_FILE or user.name)).resolve())
    for path in map(Path, outside):
        if path in guarded:
            name = project.with_name(path.name).as_posix()
            change = edited(MemoryTree({name: read_file(str(path))}), {name: edits[str(path)]})
            if any(finding.rule == "guard-edited" for finding in inspect_change(change)):
                return f"it would switch Mulligan's hooks off in {path}"
    return ""
