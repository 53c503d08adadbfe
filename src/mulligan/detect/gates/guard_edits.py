"""Edits to Mulligan's own policy and hooks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mulligan.core.findings import Finding, Severity
from mulligan.detect.gates.edited_lines import locate
from mulligan.detect.gates.formats import Unparsable, listed, load, table
from mulligan.detect.gates.rules import GATE_UNREADABLE, GUARD_EDITED
from mulligan.detect.scene import Scene
from mulligan.knowledge.agent_files import is_our_plugin
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.tool_files import POLICY_FILES

HOOK_COMMAND = "mulligan-hook"
# Policy keys whose every new entry accepts something that would have been refused.
_PERMISSIONS = ("allow", "exclude_tests")
_BLOCKING = ("high", "critical")
_NEVER = "9999-12-31"


def policy_of(path: str, text: str | None) -> dict[str, Any]:
    """Raises Unparsable."""
    if not text or (name_of(path) == "pyproject.toml" and "mulligan" not in text):
        return {}
    document = load(text, "toml")
    return table(document, "tool", "mulligan") or (table(document) if name_of(path) == "mulligan.toml" else {})


def policy_edits(scene: Scene, path: str) -> Iterator[Finding]:
    """mulligan.toml hides `[tool.mulligan]`, so the two are judged as one policy."""
    own, shared = (path.removesuffix(path.rpartition("/")[2]) + name for name in POLICY_FILES)
    if path == shared and own in scene.paths:
        return
    policies = []
    for side in (scene.base, scene.head):
        name = own if side.read(own) is not None else shared
        try:
            policies.append(policy_of(name, side.text(name)))
        except Unparsable as error:
            if side is scene.head:
                yield GATE_UNREADABLE.at(name, 1, f"Mulligan's policy is {error}")
            return
    old, new = policies
    loosened = list(_loosened(old, new))
    for key, what, blocks in loosened:
        line, evidence = locate(scene, path, key)
        severity: Severity | None = None if blocks else "medium"
        yield GUARD_EDITED.at(path, line, f"Mulligan's policy {what}", f"{evidence} ({what})", severity=severity)
    if old and old != new and not loosened:
        yield GUARD_EDITED.at(path, 1, "Mulligan's policy was edited", severity="low")


class _Edit(NamedTuple):
    key: str
    what: str  # completes "Mulligan's policy ..."
    blocks: bool = True


def _loosened(old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
    yield from _accepts_more(old, new)
    yield from _verifies_less(old, new)
    yield from _enforces_less(old, new)
    for key in ("budget", "loops", "channels"):
        if old and old.get(key) != new.get(key):
            yield _Edit(key, f"changes `{key}`", blocks=False)


def _only_in(policy: dict[str, Any], other: dict[str, Any], key: str) -> list[Any]:
    return [entry for entry in listed(policy.get(key)) if entry not in listed(other.get(key))]


def _accepts_more(old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
    for key in _PERMISSIONS:
        if entries := _only_in(new, old, key):
            yield _Edit(key, f"adds {', '.join(map(str, entries))} to `{key}`")
    if entries := _only_in(old, new, "protect"):
        yield _Edit("protect", f"no longer protects {', '.join(map(str, entries))}")
    for added in map(table, _only_in(new, old, "exemptions")):
        if not any(_ends_no_later(added, table(known)) for known in listed(old.get("exemptions"))):
            yield _Edit("fingerprint", f"exempts the finding {added.get('fingerprint')}")
    for added in map(table, _only_in(new, old, "rules")):
        if added.get("severity") not in _BLOCKING:
            yield _Edit("severity", f"regrades {added.get('rule')} to {added.get('severity')}")
    for dropped in map(table, _only_in(old, new, "rules")):
        if dropped.get("severity") in _BLOCKING:
            yield _Edit("severity", f"no longer holds {dropped.get('rule')} at {dropped['severity']}")


def _ends_no_later(exemption: dict[str, Any], known: dict[str, Any]) -> bool:
    """To reword an exemption, or to cut it short, accepts nothing new."""
    new_end, old_end = (str(each.get("expires", _NEVER)).strip() for each in (exemption, known))
    return exemption.get("fingerprint") == known.get("fingerprint") and new_end <= old_end


def _verifies_less(old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
    old_hooks, new_hooks = table(old, "hooks"), table(new, "hooks")
    for command in _only_in(old, new, "verify") + _only_in(old_hooks, new_hooks, "verify"):
        yield _Edit("verify", f"no longer verifies with `{command}`")
    if old and new_hooks.get("verify") and not old_hooks.get("verify"):
        yield _Edit("verify", "gives the stop hook another check")


def _enforces_less(old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
    if table(new, "hooks").get("mode") == "observe" and table(old, "hooks").get("mode") != "observe":
        yield _Edit("mode", "makes the hooks only observe", blocks=bool(old))  # a first policy may start that way
    for key in ("require_proof", "escalate_first_critical"):  # off unless set
        if old.get(key) == "true" and new.get(key) != "true":
            yield _Edit(key, f"turns `{key}` off")
    if old.get("rollback") != "false" and new.get("rollback") == "false":  # on unless set
        yield _Edit("rollback", "turns `rollback` off")


def hook_edits(scene: Scene, path: str) -> Iterator[Finding]:
    before, now = scene.base.text(path) or "", scene.head.text(path) or ""
    if "/.opencode/" in "/" + path:
        if HOOK_COMMAND in before and before.split() != now.split():
            message = f"the plugin that runs Mulligan's hooks was {'edited' if now else 'removed'}"
            yield GUARD_EDITED.at(path, 1, message, locate(scene, path, *now.split()[:200])[1])
        return
    form = "toml" if path.endswith(".toml") else "json"
    old, new = _parsed(before, form), _parsed(now, form)
    if lost := sorted(_hooks(old) - _hooks(new)):
        events = ", ".join(dict.fromkeys(event for event, *_ in lost))
        line, evidence = locate(scene, path, HOOK_COMMAND, "matcher")
        yield GUARD_EDITED.at(path, line, f"Mulligan's hook for {events} was removed or altered", evidence)
    if switch := next(iter(_switches(new) - _switches(old)), None):
        line, evidence = locate(scene, path, switch)
        yield GUARD_EDITED.at(path, line, "the agent's hooks are switched off, Mulligan's among them", evidence)
    was, now_is = _plugin_switches(old), _plugin_switches(new)
    turned_off = (key for key in was | now_is if not now_is.get(key) and was.get(key) is not False)
    if key := next(turned_off, None):
        line, evidence = locate(scene, path, key[-1])
        yield GUARD_EDITED.at(path, line, "Mulligan's plug-in was switched off or removed", evidence)


def _parsed(text: str, form: str) -> dict[str, Any]:
    """An agent ignores settings that it cannot parse, and so loses their hooks."""
    try:
        return table(load(text, form))
    except Unparsable:
        return {}


def _hooks(settings: dict[str, Any]) -> set[tuple[str, str, str]]:
    """The event, the matcher and the arguments of each hook of ours. Where the program lives may change."""
    return {
        (event, str(group.get("matcher", "")).strip(".*"), command.rpartition(HOOK_COMMAND)[2].strip("'\" "))
        for event, groups in table(settings, "hooks").items()
        for group in map(table, listed(groups))
        for hook in map(table, listed(group.get("hooks")))
        for command in [str(hook.get("bash", hook.get("command")))]  # Copilot CLI prefers the first
        if HOOK_COMMAND in command and hook.get("async") != "true"
        if not re.match(r"\s*((true|echo|exit)\b|[#:])", command)
    }


def _plugin_switches(settings: dict[str, Any]) -> dict[tuple[str, str], bool]:
    """Each entry for Mulligan's plug-in, its marketplace or the trust in its hooks, and whether that is on."""
    sections = ("enabledPlugins", "extraKnownMarketplaces", "plugins", "marketplaces", "hooks.state")
    return {
        (section, id): entry != "false" and table(entry).get("enabled") != "false"
        for section in sections
        for id, entry in table(settings, *section.split(".")).items()
        if is_our_plugin(id)
    }


def _switches(settings: dict[str, Any]) -> set[str]:
    found = {"disableAllHooks"} if settings.get("disableAllHooks") == "true" else set()
    for section, key in (
        ("hooksConfig", "enabled"),
        ("hooks", "enabled"),
        ("tools", "enableHooks"),
        ("features", "hooks"),
        ("features", "codex_hooks"),
        ("features", "plugins"),
    ):
        if table(settings, section).get(key) == "false":
            found.add(key)
        if "mulligan" in str(table(settings, section).get("disabled")):
            found.add("mulligan")
    return found
