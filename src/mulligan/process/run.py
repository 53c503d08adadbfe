"""Starts a command under a keeper, feeds it, reads it and times it."""

import contextlib
import importlib.util
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mulligan.process import leftovers

Ending = Literal["exit", "wall", "idle", "stopped"]
MAX_LINE = 8 << 20
_TICK = 0.1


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


def run(
    command: str | Sequence[str],
    cwd: Path,
    *,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
    idle: float | None = None,
    on_stdout: Callable[[str], None] | None = None,
    on_stderr: Callable[[str], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    notes: Path | None = None,
    keep: int = 64 << 10,
    grace: float = 3.0,
) -> Finished:
    """Run a shell line or an argument list. However this returns or raises, the whole process tree is dead.

    `on_stdout` and `on_stderr` get each line as it comes; `should_stop` is asked ten times a second; `notes` is the
    folder for `end_leftovers`; `keep` bounds the output held in memory; `grace` lies between SIGTERM and SIGKILL.
    """
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    started = heard = time.monotonic()
    tail = bytearray()
    ended: Ending = "exit"
    with contextlib.ExitStack() as stack:
        watched, lifeline = os.pipe()
        stack.callback(os.close, lifeline)
        try:
            keeper = subprocess.Popen(
                [*_keeper(), str(watched), str(grace), _psutil_folder(), *argv],
                cwd=cwd,
                env={**(os.environ if env is None else env), "PWD": os.path.abspath(cwd)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[watched],
                start_new_session=True,
                bufsize=0,
            )
        finally:
            os.close(watched)
        assert keeper.stdin and keeper.stdout and keeper.stderr
        stack.enter_context(keeper)
        noted: list[Path] = []
        stack.callback(_end, keeper, grace, noted)
        if notes:
            noted.append(leftovers.note(notes.absolute(), keeper.pid))
        with contextlib.suppress(BrokenPipeError):
            os.write(lifeline, b"".join(map(os.fsencode, noted)) + b"\0")

        selector = stack.enter_context(selectors.DefaultSelector())
        os.set_blocking(keeper.stdin.fileno(), False)
        selector.register(keeper.stdin, selectors.EVENT_WRITE)
        for stream, sink in ((keeper.stdout, on_stdout), (keeper.stderr, on_stderr)):
            selector.register(stream, selectors.EVENT_READ, _Lines(sink) if sink else None)
        unsent = memoryview(stdin)
        asked = started
        give_up = float("inf")  # on pipes that something out of reach still holds open
        while selector.get_map() and time.monotonic() < give_up:
            for key, _ in selector.select(_TICK):
                if key.fileobj is keeper.stdin:
                    unsent = _send(key.fd, unsent)
                    if not unsent:
                        selector.unregister(keeper.stdin)
                        keeper.stdin.close()
                    continue
                chunk = os.read(key.fd, 1 << 16)
                heard = time.monotonic()
                tail += chunk
                del tail[: max(0, len(tail) - keep)]
                if key.data:
                    key.data.feed(chunk)
                if not chunk:
                    selector.unregister(key.fileobj)
            now = time.monotonic()
            if give_up != float("inf") or now - asked < _TICK:
                continue
            asked = now
            if keeper.poll() is not None:
                give_up = now + 2
                continue
            if timeout is not None and now - started > timeout:
                ended = "wall"
            elif idle is not None and now - heard > idle:
                ended = "idle"
            elif should_stop and should_stop():
                ended = "stopped"
            if ended != "exit":
                keeper.terminate()
                give_up = now + grace + 12
        with contextlib.suppress(subprocess.TimeoutExpired):
            keeper.wait(1)  # its pipes close a moment before it can be reaped
    code = keeper.returncode
    output = tail.decode(errors="replace")
    return Finished(code if code >= 0 else 128 - code, ended, output, time.monotonic() - started)


def _keeper() -> list[str]:
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]


def _psutil_folder() -> str:
    spec = importlib.util.find_spec("psutil")
    return str(Path(spec.origin).parent.parent) if spec and spec.origin else ""


def _send(pipe: int, data: memoryview) -> memoryview:
    try:
        return data[os.write(pipe, data[: 1 << 16]) :]
    except BlockingIOError:
        return data
    except OSError:
        return memoryview(b"")


def _end(keeper: "subprocess.Popen[bytes]", grace: float, noted: list[Path]) -> None:
    keeper.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        keeper.wait(grace + 12)
    if keeper.returncode is None or keeper.returncode < 0:  # the keeper hung or was killed, so do its job
        leftovers.end_session(keeper.pid)
        keeper.wait()
    for path in noted:
        with contextlib.suppress(OSError):
            path.unlink()
