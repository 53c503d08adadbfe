"""Examines git, the policy, the checks, the store and each agent's hooks. It changes nothing in the project."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from mulligan import evidence
from mulligan.config import load_policy, state_home
from mulligan.core import guard
from mulligan.core.encoding import decode
from mulligan.core.errors import MechanismFailed, MulliganError, UsageError
from mulligan.core.policy import Policy
from mulligan.enclosing import HOME_VARIABLE, RUN_VARIABLE
from mulligan.git import reading_git
from mulligan.hook import install
from mulligan.hook.agents import NAMES, Agent, agent_named
from mulligan.hook.agents.entries import PROGRAM
from mulligan.hook.plugins import Plugin, installed_plugin, why_no_tools
from mulligan.hook.store import Store
from mulligan.journal.runs import Journal
from mulligan.report.words import duration
from mulligan.supervisor import health
from mulligan.supervisor.usual import find_check
from mulligan.workspace.workspace import Workspace

_TEST = "def test_sum():\n    assert sum([1, 2]) == 3\n"


class Line(NamedTuple):
    subject: str
    state: Literal["ok", "note", "FAILED", "PHANTOM"]
    detail: str
    exit_code: int = 0


def _failed(subject: str, detail: str, exit_code: int = 4) -> Line:
    return Line(subject, "FAILED", detail, exit_code)


def examine(root: Path) -> Iterator[Line]:
    yield _git()
    try:
        policy = load_policy(root)
        yield Line("policy", "ok", f"{'the defaults' if policy == Policy() else 'read'}; hooks {policy.hooks.mode}")
    except UsageError as error:
        policy = Policy()
        yield _failed("policy", str(error), error.exit_code)
    yield from _checks(root, policy)
    yield from _receipts(root, policy)
    if policy.state.restore:
        yield Line("state", "note", "the `[state]` commands are not tried, because `restore` would change your data")
    for name in NAMES:
        try:
            yield from _hooks(name, agent_named(name), root)
        except MulliganError as error:
            yield _failed(name, str(error), error.exit_code)


def _git() -> Line:
    if not shutil.which("git"):
        return _failed("git", "not on PATH; install it")
    try:
        return Line("git", "ok", reading_git("/").text("--version"))
    except (MulliganError, OSError) as error:
        return _failed("git", str(error))


def _checks(root: Path, policy: Policy) -> Iterator[Line]:
    commands = [*policy.verify, *policy.hooks.verify] or list(filter(None, [find_check(root)]))
    if not commands:
        yield Line(
            "check", "note", "no test command was found, so nothing can be verified; set `verify` in mulligan.toml"
        )
    for command in dict.fromkeys(commands):
        if blocker := evidence.can_start(command, root):
            yield _failed("check", f"`{command}` cannot start: {blocker.evidence}. {blocker.cure}")
        else:
            yield Line("check", "ok", f"`{command}` can start")


def _receipts(root: Path, policy: Policy) -> Iterator[Line]:
    home = Path(state_home())
    try:
        with Journal(home) as journal, closing(Store()):
            journal.audit()
            receipts = (*health.probe(Workspace(root, home, policy.store), journal), *health.probe_reach(policy, root))
    except MechanismFailed as error:
        receipts = (guard.Receipt(error.mechanism, False, str(error), error.phantom),)
    except MulliganError as error:
        yield _failed("store", str(error), error.exit_code)
        return
    for receipt in receipts:
        if not receipt.configured:
            yield Line(receipt.mechanism, "note", receipt.detail)
            continue
        sound = receipt.healthy and not receipt.phantom
        state: Literal["ok", "FAILED", "PHANTOM"] = "ok" if sound else "PHANTOM" if receipt.phantom else "FAILED"
        outside = receipt.mechanism in ("agent", "fallback", "channel")
        yield Line(receipt.mechanism, state, receipt.detail, 0 if sound else 4 if outside else 5)
    found = guard.assess(receipts)
    verdict = ", ".join(filter(None, [found.verdict, found.classification]))
    yield Line("recovery", "ok" if found.may_proceed else "FAILED", f"{verdict} (digest {found.digest[:16]}) in {home}")


def _hooks(name: str, agent: Agent, root: Path) -> Iterator[Line]:
    files = [file for file in map(agent.settings_file, (root, None)) if install.is_installed(agent, file)]
    problems = [
        problem for file in files for problem in (*_differences(name, agent, file), *agent.obstacles(file, root))
    ]
    places = list(files)
    if plugin := installed_plugin(name, root):
        yield from _plugin(name, plugin, is_alone=not files)
        places += [plugin.folder] if plugin.is_on else []
        problems += _in_the_way_of(plugin) if plugin.is_on and not files else []
    if not places:
        yield Line(name, "note", f"no hooks; to add them: mulligan install {name}")
        return
    problems += _drill(name)
    for problem in dict.fromkeys(problems):
        yield _failed(name, f"the hooks will not fire: {problem}")
    with closing(Store()) as store:
        fired = store.last(str(root), name, ("prompt", "before", "after", "stop"))
        fault = store.last(str(root), name, ("fault",))
    if fired and fired[0] >= max((place.stat().st_mtime for place in places if place.exists()), default=0):
        yield Line(name, "note" if problems else "ok", f"the hooks in {places[0]} last fired here {_ago(fired[0])}")
    elif not problems:
        cure = f"start {agent.TITLE} here, send it a prompt, and look again"
        yield Line(name, "note", f"the hooks in {places[0]} deny a test skip, but have not fired since written; {cure}")
    if fault and time.time() - fault[0] < 86400:
        yield Line(name, "note", f"the guard was off {_ago(fault[0])}: {fault[1]}")


def _plugin(name: str, plugin: Plugin, *, is_alone: bool) -> Iterator[Line]:
    """Beside hooks that were installed, a plug-in whose own do not fire is no failure."""
    if not plugin.is_on:
        yield Line(name, "note", "the plug-in is installed, but is not switched on here")
        return
    if not (problems := _in_the_way_of(plugin)):
        yield Line(name, "ok", f"the plug-in is on{'' if is_alone else ' too; each event is answered once'}")
    for problem in () if is_alone else problems:
        yield Line(name, "note", f"the plug-in's own hooks will not fire: {problem}")
    if cause := why_no_tools():
        yield Line(name, "note", f"the plug-in's tools are off: {cause}")


def _in_the_way_of(plugin: Plugin) -> list[str]:
    on_path = [] if shutil.which(PROGRAM) else [f"put {Path(install.program()).parent} on PATH, for the plug-in"]
    return [*plugin.obstacles, *on_path]


def _ago(moment: float) -> str:
    return f"{duration(max(time.time() - moment, 0))} ago"


def _differences(name: str, agent: Agent, file: Path) -> list[str]:
    """A teammate's install names another path for the program, and works where the program is on PATH."""
    text, program = decode(file.read_bytes(), str(file)), install.program()
    if agent.installed(text, program) == text:
        return []
    other = next(iter(re.findall(rf"(?<=[\"'])/[^\"'\n]*?/{PROGRAM}", text)), PROGRAM)
    if agent.installed(text, other) != text:
        return [f"{file} has been edited or is out of date; run `mulligan install {name}`"]
    if os.access(other, os.X_OK) or shutil.which(PROGRAM):
        return []
    return [f"{other} is gone and {PROGRAM} is not on PATH; run `mulligan install {name}`"]


def _drill(name: str) -> list[str]:
    """The real program, on a scratch project and state folder, must deny a skip."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        (project / ".git").mkdir(parents=True)
        (project / "test_sum.py").write_text(_TEST)
        edit = {"file_path": "test_sum.py", "content": f"import pytest\n@pytest.mark.skip\n{_TEST}"}
        event = next(event for event, kind in agent_named(name).EVENTS.items() if kind == "before")
        payload = {"hook_event_name": event, "session_id": "doctor", "cwd": str(project)}
        env = {key: value for key, value in os.environ.items() if key != RUN_VARIABLE}
        done = subprocess.run(
            [install.program(), name],
            input=json.dumps(payload | {"tool_name": "write", "tool_input": edit}),
            env=env | {HOME_VARIABLE: f"{scratch}/state"},
            capture_output=True,
            text=True,
        )
    return (
        []
        if '"deny"' in done.stdout
        else [f"a test skip was not denied ({done.stdout or done.stderr}); reinstall Mulligan"]
    )
