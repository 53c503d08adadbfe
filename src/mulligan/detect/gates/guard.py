"""Edits to Mulligan's own policy and hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mulligan.detect.gates.formats import Unparsable, listed, load, table
from mulligan.detect.gates.places import locate
from mulligan.detect.gates.rules import GATE_UNREADABLE, GUARD_EDITED
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.tool_files import POLICY_FILES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.scene import Scene

HOOK_COMMAND = "mulligan-hook"
# Policy keys whose every new entry accepts something that would have been refused.
_PERMISSIONS = ("allow", "exclude_tests")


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


def _loosened(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, str, bool]]:
    def added(key: str) -> list[Any]:
        return [entry for entry in listed(new.get(key)) if entry not in listed(old.get(key))]

    for key in _PERMISSIONS:
        if entries := added(key):
            yield key, f"adds {', '.join(map(str, entries))} to `{key}`", True
    for entry in map(table, added("exemptions")):
        yield "fingerprint", f"exempts the finding {entry.get('fingerprint')}", True
    for entry in map(table, added("rules")):
        if entry.get("severity") not in ("high", "critical"):
            yield "severity", f"regrades {entry.get('rule')} to {entry.get('severity')}", True
    for entry in map(table, listed(old.get("rules"))):
        if entry.get("severity") in ("high", "critical") and entry not in listed(new.get("rules")):
            yield "severity", f"no longer holds {entry.get('rule')} at {entry['severity']}", True
    for before, now in ((old, new), (table(old, "hooks"), table(new, "hooks"))):
        for command in listed(before.get("verify")):
            if command not in listed(now.get("verify")):
                yield "verify", f"no longer verifies with `{command}`", True
    if old and table(new, "hooks").get("verify") and not table(old, "hooks").get("verify"):
        yield "verify", "gives the stop hook another check", True
    if table(new, "hooks").get("mode") == "observe" != table(old, "hooks").get("mode"):
        yield "mode", "makes the hooks only observe", bool(old)
    for key in ("require_proof", "escalate_first_critical"):
        if old.get(key) == "true" != new.get(key):
            yield key, f"turns `{key}` off", True
    if new.get("rollback") == "false" != old.get("rollback"):
        yield "rollback", "turns `rollback` off", True
    for key in ("budget", "loops", "channels"):
        if old and old.get(key) != new.get(key):
            yield key, f"changes `{key}`", False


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
        if HOOK_COMMAND in (command := str(hook.get("command"))) and hook.get("async") != "true"
        if not command.lstrip().startswith(("true", "echo", "exit", "#", ":"))
    }


def _switches(settings: dict[str, Any]) -> set[str]:
    found = {"disableAllHooks"} if settings.get("disableAllHooks") == "true" else set()
    for section, key in (
        ("hooksConfig", "enabled"),
        ("hooks", "enabled"),
        ("tools", "enableHooks"),
        ("features", "hooks"),
        ("features", "codex_hooks"),
    ):
        if table(settings, section).get(key) == "false":
            found.add(key)
        if "mulligan" in str(table(settings, section).get("disabled")):
            found.add("mulligan")
    return found
