"""What the commands that start or continue a run share: the terminal, the result, and asking in place."""

import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable

import click

from mulligan.core.errors import EnvironmentBlocked, MechanismFailed
from mulligan.core.events import Event
from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.state import State
from mulligan.core.text import one_line
from mulligan.loop import control
from mulligan.loop.start import Watcher, by_hand, home
from mulligan.redact import redact
from mulligan.report import handoff
from mulligan.report.result import as_json


class Terminal(Watcher):
    """Progress goes to standard error, a line at a time."""

    run = ""

    def say(self, line: str) -> None:
        try:
            click.echo(f"mulligan: {one_line(line, 1000)}", err=True)
        except OSError:  # the terminal has gone away, which must not end a run
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())

    def observe(self, state: State, event: Event) -> None:
        self.run = state.id
        super().observe(state, event)


def show(state: State, *, json_output: bool, full: bool = False) -> None:
    if json_output:
        click.echo(json.dumps(as_json(state, home()), indent=2))
    if not json_output or state.status == "halted":
        click.echo(handoff.text(state, home(), by_hand(state), full=full), err=json_output)


def see_through(work: Callable[[Terminal], State], *, json_output: bool, ask: bool = True) -> int:
    """Run until it rests, print the result, and give the exit code."""
    terminal = Terminal()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        state = work(terminal)
        show(state, json_output=json_output)
        while ask and not json_output and (answered := _ask(state, terminal)):
            state = answered
            show(state, json_output=False)
    except KeyboardInterrupt:
        terminal.say(f"interrupted; nothing is lost. To carry on: mulligan resume {terminal.run}".strip())
        return 130
    except (MechanismFailed, EnvironmentBlocked) as error:
        if json_output:
            status = "halted" if isinstance(error, MechanismFailed) else "blocked"
            result = {"id": terminal.run, "status": status, "reason": redact(str(error)), "attempts": []}
            click.echo(json.dumps({"format_version": FORMAT_VERSION, **result}, indent=2))
        raise
    return state.exit_code


def _ask(state: State, terminal: Terminal) -> State | None:
    """On a terminal, take the decision in place. The run is saved, so it is safe to walk away."""
    if not (state.gate and state.deadline and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    if os.tcgetpgrp(sys.stdin.fileno()) != os.getpgrp():  # a job in the background would be suspended
        return None
    approvable = state.gate.question in ("approval", "sign-off", "senior")
    choices = f"{'[a]pprove' if approvable else '[c]ontinue'}, [g]uidance, [r]eject, or Enter to decide later"
    answer = _read(f"\n{choices}: ", state.deadline).lower()[:1]
    if answer == "r":
        return control.decide(state.id, "reject", terminal)
    if answer == "a" and approvable:
        control.decide(state.id, "approve", terminal)
    elif answer == "g":
        return control.resume(state.id, terminal, guidance=_read("Guidance for the agent: ", state.deadline))
    elif answer != "c":
        return None
    return control.resume(state.id, terminal)


def _read(prompt: str, deadline: float) -> str:
    click.echo(prompt, nl=False, err=True)
    ready = select.select([sys.stdin], [], [], max(deadline - time.time(), 0))[0]
    return sys.stdin.readline().strip() if ready else ""
