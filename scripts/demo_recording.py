"""Makes docs/demo.svg: what `mulligan demo` prints on a terminal, played back a line at a time."""

import io
import os
import pty
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

RECORDING = Path(__file__).resolve().parents[1] / "docs" / "demo.svg"
_COLUMNS = 116
_ERASE_LINE = "\x1b[2K"  # which takes the live status line away
_MOVES = r"(\r\n)?\x1b\[\?25[hl]\r?\x1b\[1A|\x1b\[\?25[hl]"  # of the cursor: back up a line, hidden or shown
_SECONDS_A_LINE, _SECONDS_AT_A_TURN = 0.15, 1.2
_TURNS = ("[scripted agent]", "PAUSE:", "rolled back", "RETRY:", "attempt 2: resolved")
# Rich's own frame, without its web font. Where there is no animation, every line shows.
_FRAME = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix, .{unique_id}-title {{ font: {char_height}px ui-monospace, Menlo, Consolas, monospace; }}
@keyframes appear {{ from {{ opacity: 0 }} }}
{styles}
@media (prefers-reduced-motion: no-preference) {{ TIMING }}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def transcript() -> list[Text]:
    """The lines that stay on the screen, without this machine's folders."""
    with tempfile.TemporaryDirectory() as scratch:
        screen, inside = pty.openpty()
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "TMPDIR": scratch, "TERM": "xterm"}
        demo = subprocess.Popen([sys.executable, "-m", "mulligan", "demo"], env=env, stdout=inside, stderr=inside)
        os.close(inside)
        shown = b""
        with open(screen, "rb", buffering=0) as terminal, suppress(OSError):  # which is how Linux ends a terminal
            while piece := terminal.read(1 << 16):
                shown += piece
    if demo.wait():
        sys.exit(f"the demo failed:\n{shown.decode()}")
    text = re.sub(_MOVES, "", shown.decode()).replace(sys.executable, "python")
    text = re.sub(r"\S+/mulligan-demo-\w+", "/tmp/demo", text)
    lines = ["$ mulligan demo", *text.rstrip().split("\r\n")]
    return [Text.from_ansi(line.rpartition(_ERASE_LINE)[2]) for line in lines]


def played_back(lines: list[Text]) -> str:
    console = Console(record=True, file=io.StringIO(), width=_COLUMNS)
    rows = [row for line in lines for row in line.wrap(console, _COLUMNS)]
    timing, clock = [], 0.0
    for number, row in enumerate(rows):
        console.print(row)
        timing.append(f'[clip-path$="-line-{number})"] {{ animation: appear {clock:.2f}s step-end }}')
        clock += _SECONDS_AT_A_TURN if any(turn in row.plain for turn in _TURNS) else _SECONDS_A_LINE
    svg = console.export_svg(title="", code_format=_FRAME, unique_id="demo")
    return svg.replace("TIMING", "\n".join(timing))


if __name__ == "__main__":
    RECORDING.write_text(played_back(transcript()))
    print(f"wrote {RECORDING}")
