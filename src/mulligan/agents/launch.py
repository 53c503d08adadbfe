"""Calls an agent once, within limits, and reports what came of it."""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mulligan import process
from mulligan.agents import acp, shell_command
from mulligan.agents.honest_exit import HonestExit, blocked_reason
from mulligan.agents.presets import Invocation, preset
from mulligan.agents.reading import Reading
from mulligan.agents.watch import Watch
from mulligan.core.agent import AgentReport, AgentSpec, ProviderFault
from mulligan.core.policy import Policy
from mulligan.core.steps import Step
from mulligan.core.text import one_line

PRESETS = ("claude", "codex", "gemini", "opencode", "copilot")

_LONGEST_KEY = 100  # lines
_Run = Callable[..., process.Finished]


class Review(NamedTuple):
    """Makes a call a reviewer's. Its reply is data, which a report's cut and masked message would spoil."""

    schema: str
    hear: Callable[[str], None]  # gets a stream's final message, or each line of a command's standard output, unmasked


def reviewer_of(policy: Policy) -> AgentSpec:
    """Unlike the other roles, it may be a shell command too."""
    name = policy.roles.reviewer
    return policy.agents.get(name) or (AgentSpec(preset=name) if name in PRESETS else AgentSpec(cmd=name))


def can_start(spec: AgentSpec, root: Path, env: Mapping[str, str]) -> str:
    """Empty, or the cause and the cure."""
    if spec.acp and (missing := acp.missing_sdk()):
        return missing
    if not spec.preset:
        return shell_command.cannot_start(spec.line, root, env)
    if spec.preset not in PRESETS:
        return f"there is no agent preset {spec.preset!r}; choose {', '.join(PRESETS)}, or use --agent-cmd"
    folders = (str(root / folder) for folder in os.get_exec_path(env))
    if not shutil.which(spec.preset, path=os.pathsep.join(folders)):
        package = preset(spec.preset).PACKAGE
        return f"{spec.preset} is not on PATH; install it (npm install -g {package}) or use --agent-cmd"
    return ""


def run_agent(
    spec: AgentSpec,
    prompt: str,
    root: Path,
    *,
    env: Mapping[str, str],
    scratch: Path,
    previous: AgentReport | None = None,
    timeout: float,
    idle: float,
    max_cost: float | None = None,
    read_only: bool = False,
    review: Review | None = None,
    notes: Path | None = None,
    should_stop: Callable[[], bool] = lambda: False,
    screen: acp.Screen = lambda _: "",
    on_progress: Callable[[str], None] | None = None,
    on_step: Callable[[Step], None] | None = None,
) -> AgentReport:
    """Run the agent on the prompt. When this returns, none of its processes is alive.

    `env` is the whole environment and `scratch` a private folder outside the workspace. The conversation of `previous`
    is resumed if the CLI still has it. `max_cost` is in dollars, for this call. `read_only` does not bind a plain
    command. `screen` rules on each edit that an ACP agent asks leave for.
    """
    scratch.mkdir(parents=True, exist_ok=True, mode=0o700)
    sent = prompt.encode(errors="replace")
    prompt_file = scratch.absolute() / "prompt.md"
    prompt_file.touch(mode=0o600)
    prompt_file.write_bytes(sent)
    env = {**env, "MULLIGAN_PROMPT_FILE": str(prompt_file)}
    run = partial(process.run, cwd=root, stdin=sent, timeout=timeout, idle=idle, notes=notes, should_stop=should_stop)
    new_reading = partial(Reading, root, env, on_progress=on_progress, on_step=on_step)
    schema, hear = review or Review("", lambda _: None)
    if not spec.has_a_stream:
        return _run_command(spec.cmd, prompt, partial(run, env=env), new_reading({}), hear)

    once = partial(_run_acp, spec.acp, root, screen) if spec.acp else partial(_run_preset, spec.preset)
    call = Invocation(spec.args, "", read_only, max_cost, env, scratch.absolute(), schema)
    spent = 0.0
    if previous and previous.conversation:
        reading, resumed = new_reading(previous.totals), call._replace(resume=previous.conversation)
        report = once(resumed, prompt, run, reading, should_stop)
        # Gone, damaged, or too long for the model: each fails before the first answer, and a fresh start cures all.
        if not report.fault or report.fault.kind != "launch":
            return report
        reading.progress("the earlier conversation cannot be resumed; starting a fresh one")
        spent = report.seconds
    reading = new_reading({})
    report = once(call, prompt, partial(run, timeout=timeout - spent), reading, should_stop)
    hear(reading.message)
    return replace(report, seconds=report.seconds + spent)


def _run_command(cmd: str, prompt: str, run: _Run, reading: Reading, hear: Callable[[str], None]) -> AgentReport:
    honest_exit = HonestExit(prompt)
    key_lines = 0  # left to hide of a private key, which no redaction can tell one line at a time

    def on_stderr(line: str) -> None:
        nonlocal key_lines
        honest_exit.feed(line)
        if not key_lines:
            reading.progress(line)
        if "PRIVATE KEY-----" in line:
            key_lines = 0 if "-----END" in line else _LONGEST_KEY
        elif key_lines:
            key_lines -= 1

    def on_stdout(line: str) -> None:
        reading.started = True
        hear(line)
        on_stderr(line)

    done = run(cmd, on_stdout=on_stdout, on_stderr=on_stderr)
    reading.unseen_writes()
    reading.fault = shell_command.fault_of(done, prompt, spoke=reading.started)
    reading.message = reading.safe(done.output, len(done.output) + 100).strip()[-4000:]
    return _report(done, reading, honest_exit.reason)


def _run_preset(
    name: str, call: Invocation, prompt: str, run: _Run, reading: Reading, should_stop: Callable[[], bool]
) -> AgentReport:
    cli = preset(name)
    command = cli.command(call)
    watch = Watch(cli, call, reading)
    reading.conversation, reading.model = call.resume or command.conversation, command.model
    done = run(
        [name, *command.args],
        env={**call.env, **command.env},
        stdin=command.rewrite(prompt).encode(errors="replace"),
        on_stdout=watch.on_stdout,
        on_stderr=watch.on_stderr,
        should_stop=lambda: should_stop() or watch.must_end(),
    )
    done = watch.conclude(done)
    return _report(done, reading, blocked_reason(reading.message, prompt))


def _run_acp(
    line: str,
    root: Path,
    screen: acp.Screen,
    call: Invocation,
    prompt: str,
    run: _Run,
    reading: Reading,
    should_stop: Callable[[], bool],
) -> AgentReport:
    if missing := acp.missing_sdk():
        return AgentReport(fault=ProviderFault("launch", missing))
    from mulligan.agents.acp.client import call_once

    done = call_once(line, call, prompt, root, run=run, reading=reading, should_stop=should_stop, screen=screen)
    return _report(done, reading, blocked_reason(reading.message, prompt))


def _report(done: process.Finished, reading: Reading, blocked: str) -> AgentReport:
    fault = reading.fault
    # The id goes into a later command line, where it must not read as a flag.
    resumable = re.fullmatch(r"\w[\w.:-]{0,199}", reading.conversation, re.ASCII)
    return AgentReport(
        exit_code=done.exit_code,
        ended="cost" if reading.over_budget else done.ended,
        message=reading.safe(reading.message).strip(),
        conversation=reading.conversation if resumable else "",
        model=one_line(reading.safe(reading.model, 100)),
        tokens_in=reading.tokens_in,
        tokens_out=reading.tokens_out,
        cost=reading.cost,
        totals=reading.totals,
        fault=replace(fault, message=one_line(reading.safe(fault.message), 500)) if fault else None,
        blocked=one_line(reading.safe(blocked), 2000),
        touched=reading.touched,
        seconds=done.seconds,
    )
