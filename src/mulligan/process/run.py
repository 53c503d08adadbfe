"""Starts a command under a keeper, feeds it, reads it and times it."""

import contextlib
import importlib.util
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mulligan.enclosing import NOTES_OPTION
from mulligan.process import leftovers

Ending = Literal["exit", "wall", "idle", "stopped"]
MAX_LINE = 8 << 20
_TICK = 0.1
_CHUNK = 1 << 16
_DRAIN_SECONDS = 2  # to read what is left in the pipes once the keeper has gone
_KILL_SECONDS = 12  # after the grace, for the keeper to kill the tree; it gives up itself after 10


class Finished(NamedTuple):
    exit_code: int  # 128 + N for signal N; 127 if there is no such program
    ended: Ending
    output: str  # the end of standard output and error together; not redacted
    seconds: float


class _Lines:
    """Cuts one stream into lines. Of a line over MAX_LINE, the start is given and the rest dropped."""

    def __init__(self, sink: Callable[[str], None]) -> None:
        self._sink = sink
        self._pending = bytearray()

    def feed(self, chunk: bytes) -> None:
        *whole, rest = chunk.split(b"\n")
        for piece in whole:
            self._add(piece)
            self._give()
        self._add(rest)
        if not chunk and self._pending:
            self._give()

    def _add(self, piece: bytes) -> None:
        self._pending += piece[: MAX_LINE - len(self._pending)]

    def _give(self) -> None:
        line = self._pending.decode(errors="replace").removesuffix("\r")
        self._pending.clear()
        self._sink(line)


class _Pipes:
    """Writes a process's input and reads its two outputs, never blocking on any one of them."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        stdin: bytes | int,
        on_stdout: Callable[[str], None] | None,
        on_stderr: Callable[[str], None] | None,
        keep: int,
    ) -> None:
        assert process.stdout and process.stderr
        self.tail = bytearray()  # the last `keep` bytes of both outputs
        self.last_heard = time.monotonic()
        self._keep = keep
        self._selector = selectors.DefaultSelector()
        self._stdin, self._unsent = process.stdin, memoryview(stdin if isinstance(stdin, bytes) else b"")
        if self._stdin:
            os.set_blocking(self._stdin.fileno(), False)
            self._selector.register(self._stdin, selectors.EVENT_WRITE)
        for stream, sink in ((process.stdout, on_stdout), (process.stderr, on_stderr)):
            self._selector.register(stream, selectors.EVENT_READ, _Lines(sink) if sink else None)

    def close(self) -> None:
        self._selector.close()

    def pump(self, seconds: float) -> bool:
        """Move bytes for about this long. False as soon as all its pipes have closed."""
        until = time.monotonic() + seconds
        while self._selector.get_map() and time.monotonic() < until:
            for key, _ in self._selector.select(_TICK):
                if key.fileobj is self._stdin:
                    self._write()
                else:
                    self._read(key)
        return bool(self._selector.get_map())

    def _write(self) -> None:
        assert self._stdin
        try:
            sent = os.write(self._stdin.fileno(), self._unsent[:_CHUNK])
        except BlockingIOError:
            sent = 0
        except OSError:  # the command does not want the rest
            sent = len(self._unsent)
        self._unsent = self._unsent[sent:]
        if not self._unsent:
            self._selector.unregister(self._stdin)
            self._stdin.close()

    def _read(self, key: selectors.SelectorKey) -> None:
        chunk = os.read(key.fd, _CHUNK)
        self.last_heard = time.monotonic()
        self.tail += chunk
        del self.tail[: max(0, len(self.tail) - self._keep)]
        if lines := key.data:
            lines.feed(chunk)
        if not chunk:
            self._selector.unregister(key.fileobj)


def run(
    command: str | Sequence[str],
    cwd: Path,
    *,
    env: Mapping[str, str] | None = None,
    stdin: bytes | int = b"",
    timeout: float | None = None,
    idle: float | None = None,
    on_stdout: Callable[[str], None] | None = None,
    on_stderr: Callable[[str], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    take_leave: Callable[[], bool] = lambda: True,
    notes: Path | None = None,
    keep: int = 64 << 10,
    grace: float = 3.0,
) -> Finished:
    """Run a shell line or an argument list. However this returns or raises, the whole process tree is dead.

    `on_stdout` and `on_stderr` get each line as it comes; `should_stop` is asked ten times a second; `notes` is the
    folder for `end_leftovers`; `keep` bounds the output held in memory; `grace` lies between SIGTERM and SIGKILL.

    For a dialogue, `stdin` is the descriptor of a pipe that the caller writes to. Before the command is ended early,
    `take_leave` is called until it returns True, for at most `grace`.
    """
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    source = subprocess.PIPE if isinstance(stdin, bytes) else stdin
    started = time.monotonic()
    ended: Ending = "exit"
    with (
        _kept(argv, cwd, os.environ if env is None else env, source, notes, grace) as keeper,
        contextlib.closing(_Pipes(keeper, stdin, on_stdout, on_stderr, keep)) as pipes,
    ):
        try:
            while ended == "exit" and pipes.pump(_TICK) and keeper.poll() is None:
                now = time.monotonic()
                if timeout is not None and now - started > timeout:
                    ended = "wall"
                elif idle is not None and now - pipes.last_heard > idle:
                    ended = "idle"
                elif should_stop and should_stop():
                    ended = "stopped"
        except KeyboardInterrupt:
            _wind_down(pipes, take_leave, grace)
            raise
        if ended != "exit":
            _wind_down(pipes, take_leave, grace)
            keeper.terminate()
        # Read the rest, but not for ever: something out of the keeper's reach may hold a pipe open.
        pipes.pump(_DRAIN_SECONDS if ended == "exit" else grace + _KILL_SECONDS)
        with contextlib.suppress(subprocess.TimeoutExpired):
            keeper.wait(1)  # its pipes close a moment before it can be reaped
    code = keeper.returncode
    output = pipes.tail.decode(errors="replace")
    return Finished(code if code >= 0 else 128 - code, ended, output, time.monotonic() - started)


def _wind_down(pipes: _Pipes, take_leave: Callable[[], bool], seconds: float) -> None:
    until = time.monotonic() + seconds
    while not take_leave() and time.monotonic() < until:
        if not pipes.pump(_TICK):
            return


@contextlib.contextmanager
def _kept(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: int, notes: Path | None, grace: float
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a keeper, note it on disk, and only then let it start the command. On the way out, end its whole tree."""
    script = str(Path(__file__).with_name("keeper.py"))
    noted_in = f"{NOTES_OPTION}{notes.absolute() if notes else ''}"
    with contextlib.ExitStack() as stack:
        watched, lifeline = os.pipe()  # if this process dies, the lifeline closes and the keeper ends the tree
        stack.callback(os.close, lifeline)
        try:
            keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", script, str(watched), str(grace), _psutil_folder(), noted_in, *argv],
                cwd=cwd,
                env={**env, "PWD": os.path.abspath(cwd)},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[watched],
                start_new_session=True,
                bufsize=0,
            )
        finally:
            os.close(watched)
        stack.enter_context(keeper)
        note = None
        try:
            if notes:
                note = leftovers.note(notes.absolute(), keeper.pid)
            with contextlib.suppress(BrokenPipeError):
                os.write(lifeline, os.fsencode(note or "") + b"\0")
            yield keeper
        finally:
            _end(keeper, grace)
            if note:  # only once the tree is dead, so that it can still be found if ending it is cut short
                with contextlib.suppress(OSError):
                    note.unlink()


def _psutil_folder() -> str:
    spec = importlib.util.find_spec("psutil")
    return str(Path(spec.origin).parent.parent) if spec and spec.origin else ""


def _end(keeper: "subprocess.Popen[bytes]", grace: float) -> None:
    keeper.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        keeper.wait(grace + _KILL_SECONDS)
    hung_or_was_killed = keeper.returncode is None or keeper.returncode < 0
    if hung_or_was_killed:  # so do its job
        leftovers.end_session(keeper.pid)
        keeper.wait()
