"""What the commands that start or continue a run share: the terminal, the result, and asking in place."""

import json
import os
import select
import signal
import sys
import termios
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from mulligan.cli._control import control_of
from mulligan.cli._terminal import can_ask, in_front
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed, MulliganError, UsageError
from mulligan.core.events import Event
from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.state import State
from mulligan.core.text import one_line
from mulligan.report import handoff
from mulligan.report.channels.answers import APPROVABLE
from mulligan.report.result import as_json
from mulligan.report.safe import safe
from mulligan.runs.change import patch_if_kept
from mulligan.runs.control import find, resumption
from mulligan.runs.record import fit_to_print
from mulligan.runs.start import Watcher, by_hand, home
from mulligan.runs.unasked import unheard

if TYPE_CHECKING:
    from mulligan.cli._live import LiveView

_PATIENCE_IN_MID_RUN = 120.0  # seconds; the person may have walked away, and the question can wait for the end


class Terminal(Watcher):
    """Progress goes to standard error, a line at a time, above the live view if there is one."""

    run = ""

    def __init__(self, *, live: bool = False, may_ask: bool = False) -> None:
        self._may_ask = may_ask
        self._view: LiveView | None = None
        if live and in_front(sys.stderr) and os.environ.get("TERM", "dumb") != "dumb":
            from mulligan.cli import _live

            self._view = _live.LiveView()

    def say(self, line: str) -> None:
        line = one_line(safe(line), 1000)
        try:
            if self._view:
                self._view.say(line)
            else:
                click.echo(f"mulligan: {line}", err=True)
        except OSError:
            self._hang_up()

    def observe(self, state: State, event: Event) -> None:
        self.run = state.id
        super().observe(state, event)
        try:
            if self._view:
                self._view.show(state)
        except OSError:
            self._hang_up()

    def ask(self, question: str, choices: Sequence[str]) -> str:
        if not (self._may_ask and can_ask()):
            return ""
        self.rest()
        click.echo(f"\n{one_line(safe(question), 1000)}", err=True)
        return _choose(choices, time.time() + _PATIENCE_IN_MID_RUN)

    def rest(self) -> None:
        """Take the live view away, so that something else can be printed."""
        if self._view:
            self._view.close()

    def _hang_up(self) -> None:
        """The terminal has gone away, which must not end a run."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        self.rest()
        self._view = None


def latest(run_id: str | None) -> State:
    """The run as it stands. One that lives on a fleet out of reach is still worth reading as it was last seen."""
    state = find(run_id)
    try:
        return control_of(state.id).find(state.id) if state.spec.front_end.in_batch else state
    except (EnvironmentBlocked, UsageError) as error:
        Terminal().say(f"this is run {state.id} as it was last seen here: {error}")
        return state


def show(state: State, *, json_output: bool, full: bool = False, kept: bool = True) -> None:
    state = fit_to_print(state)
    if json_output:
        click.echo(json.dumps(as_json(state, home()), indent=2))
    if not json_output or state.status == "halted":
        text = handoff.text(state, home(), by_hand(state), patch=patch_if_kept(state), full=full, kept=kept)
        click.echo(text, err=json_output)


def see_through(work: Callable[[Terminal], State], *, json_output: bool, ask: bool = True, kept: bool = True) -> int:
    """Run until it rests, print the result, and give the exit code. A run that is not `kept` is offered no commands."""
    terminal = Terminal(live=True, may_ask=ask and not json_output)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        state = _with_late_guidance(work(terminal), terminal)
        if json_output:
            _ignore_signals()
        terminal.rest()
        show(state, json_output=json_output, kept=kept)
        while ask and not json_output and (answered := _ask(state, terminal)):
            state = _with_late_guidance(answered, terminal)
            terminal.rest()
            show(state, json_output=False)
    except KeyboardInterrupt:
        _ignore_signals()
        terminal.rest()
        reason = f"interrupted; nothing is lost. To carry on: mulligan resume {terminal.run}".strip()
        terminal.say(reason)
        if json_output:
            _show_cut_short(terminal.run, "interrupted", reason)
        return 130
    except Exception as error:
        refused = isinstance(error, MulliganError) and not isinstance(error, MechanismFailed | EnvironmentBlocked)
        if json_output and not refused:
            _ignore_signals()
            status = "blocked" if isinstance(error, EnvironmentBlocked) else "halted"
            _show_cut_short(terminal.run, status, str(error) if isinstance(error, MulliganError) else repr(error))
        raise
    finally:
        terminal.rest()
    return state.exit_code


def _with_late_guidance(state: State, terminal: Terminal) -> State:
    while terminal.run == state.id and (late := unheard(state)):
        terminal.say(f"{handoff.headline(state)} Guidance came after its last attempt, and is taken up now")
        state = control_of(state.id).resume(state.id, terminal, resumption(late))
    return state


def _ignore_signals() -> None:
    """So that the one JSON document is printed whole, and once."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)


def _show_cut_short(run: str, status: str, reason: str) -> None:
    result = {"format_version": FORMAT_VERSION, "id": run, "status": status, "reason": safe(reason), "attempts": []}
    click.echo(json.dumps(result, indent=2))


def _ask(state: State, terminal: Terminal) -> State | None:
    """On a terminal, take the decision in place. The run is saved, so it is safe to walk away."""
    if not (state.gate and state.deadline and can_ask()):
        return None
    control = control_of(state.id)
    onward = "approve" if state.gate.question in APPROVABLE else "continue"
    while choice := _choose((onward, "guidance", "reject"), state.deadline):
        if choice == "reject":
            return control.decide(state.id, "reject", terminal)
        if choice == "approve":
            decided = control.decide(state.id, "approve", terminal)
            if not (decided.gate and decided.gate.approved):  # that was all that it waited for
                return decided
        if choice == onward:
            return control.resume(state.id, terminal, resumption())
        if choice == "guidance" and (guidance := _read("Guidance for the agent: ", state.deadline)):
            return control.resume(state.id, terminal, resumption(guidance))
    return None


def _choose(choices: Sequence[str], deadline: float) -> str:
    """Nothing for a bare Enter, or if the time runs out."""
    prompt = f"\n{', '.join(f'[{word[0]}]{word[1:]}' for word in choices)}, or Enter to decide later: "
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # keys pressed while the agent worked are no answer
    while typed := _read(prompt, deadline).lower():
        # The whole word must fit, or "retry" would reject.
        if choice := next((word for word in choices if typed in (word, word[0])), ""):
            return choice
    return ""


def _read(prompt: str, deadline: float) -> str:
    click.echo(prompt, nl=False, err=True)
    line = b""
    try:
        if select.select([sys.stdin], [], [], max(deadline - time.time(), 0))[0]:
            line = os.read(sys.stdin.fileno(), 1 << 16)  # a terminal gives one line at a time
    finally:
        if not line.endswith(b"\n"):
            click.echo(err=True)
    return line.decode(errors="replace").strip()
