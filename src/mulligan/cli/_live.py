"""One line at the foot of a terminal that says what a run is doing now, for how long, and at what cost."""

import contextlib
import os
import time
from typing import Literal

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from mulligan.core.state import State
from mulligan.runs import progress

_TONES = {"PAUSE": "red", "critical": "red", "ESCALATE": "yellow", "WAIT": "yellow"}
_FRAMES = "|/-\\"


class LiveView:
    def __init__(self) -> None:
        # Rich would keep bold and dim under NO_COLOR.
        colors: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
        self._console = Console(stderr=True, highlight=False, color_system=colors)
        self._live: Live | None = None
        self._seen: tuple[State, float] | None = None

    def say(self, line: str) -> None:
        text = Text.assemble(("mulligan: ", "dim"), line)
        word = line.partition(":")[0].partition(" ")[0]
        if word.isupper() or word in _TONES:
            text.stylize(f"bold {_TONES.get(word, '')}", len("mulligan: "), len("mulligan: ") + len(word))
        self._console.print(text, soft_wrap=True)

    def show(self, state: State) -> None:
        self._seen = state, time.monotonic()
        if state.status != "running":
            self.close()
        elif self._live:
            self._live.refresh()
        else:
            self._live = Live(
                console=self._console,
                get_renderable=self._line,
                refresh_per_second=4,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start(refresh=True)
            # Rich hides the cursor, and after Ctrl-Z or a kill nothing would bring it back.
            self._console.show_cursor()

    def close(self) -> None:
        live, self._live = self._live, None
        if live:
            with contextlib.suppress(OSError):
                live.stop()

    def _line(self) -> RenderableType:
        assert self._seen
        state, at = self._seen
        since = time.monotonic() - at
        # In a narrow terminal the words give way, not the figures.
        line = Table.grid(padding=(0, 1))
        line.add_column(style="cyan", no_wrap=True, min_width=1)
        line.add_column(style="bold")
        line.add_column(no_wrap=True)
        doing = Text(progress.doing(state), no_wrap=True, overflow="ellipsis")
        line.add_row(_FRAMES[int(since * 4) % len(_FRAMES)], doing, Text(f"| {progress.figures(state, since)}"))
        return line
