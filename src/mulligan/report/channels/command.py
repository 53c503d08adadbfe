"""A user's own shell command, which gets the JSON document on standard input."""

import os
import time
from pathlib import Path

from mulligan import process
from mulligan.core.policy.channels import Channel
from mulligan.core.state import State
from mulligan.core.text import one_line
from mulligan.redact import redact
from mulligan.report.channels import settings
from mulligan.report.channels.carrier import Notice, Undelivered

_NOT_RUNNABLE = (126, 127)


class Command:
    def __init__(self, channel: Channel, state: State) -> None:
        self._channel = channel
        self._state = state

    def send(self, notice: Notice, place: int, deadline: float) -> int:
        settings.token_of(self._channel)
        spec = self._state.spec
        others = {name for channel in spec.policy.channels for name in channel.secret_variables}
        others.discard(self._channel.token_env)
        environment = {name: value for name, value in os.environ.items() if name not in others}
        workspace = Path(spec.workspace)
        try:
            done = process.run(
                settings.unsealed(self._channel.cmd),
                workspace if workspace.is_dir() else Path.home(),
                env=environment | {"MULLIGAN_RUN": self._state.id, "MULLIGAN_EVENT": notice.event},
                stdin=f"{notice.payload}\n".encode(),
                timeout=deadline - time.monotonic(),
            )
        except OSError as error:
            raise Undelivered(f"it could not be started: {error}") from None
        if done.ended != "exit":
            raise Undelivered(f"it was ended after {done.seconds:.0f} s")
        if done.exit_code:
            said = one_line(redact(done.output)[-240:], 240)
            wait = None if done.exit_code in _NOT_RUNNABLE else 0
            raise Undelivered(f"it exited with {done.exit_code}: {said}".rstrip(": "), wait=wait)
        return 0
