"""`mulligan` as a person meets it, on a terminal."""

import os
import pty
import re
import select
import subprocess

from tests.support.tools import BIN

STYLE = re.compile(r"\x1b\[[\d;]*m")


class Screen:
    """A command on a terminal of its own."""

    def __init__(self, project, arguments, **variables):
        self.terminal, inside = pty.openpty()
        self.process = subprocess.Popen(
            [BIN / "mulligan", *arguments],
            cwd=project.root,
            env={**os.environ, "TERM": "xterm", "COLUMNS": "100", **variables},
            preexec_fn=lambda: os.login_tty(inside),
            pass_fds=[inside],
        )
        os.close(inside)
        self.raw, self._read = b"", 0

    def wait_for(self, words):
        while (found := self.text.find(words, self._read)) < 0:
            assert select.select([self.terminal], [], [], 120)[0], self.text
            self.raw += os.read(self.terminal, 1 << 16)
        self._read = found + len(words)

    @property
    def text(self):
        return STYLE.sub("", self.raw.decode(errors="replace"))

    def press(self, keys):
        os.write(self.terminal, keys.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
