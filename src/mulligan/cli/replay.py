"""`mulligan replay`"""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import click

from mulligan.agents.transcripts.file import Transcript
from mulligan.config import load_policy
from mulligan.core.errors import UsageError
from mulligan.core.steps import Alarm, Claim, Step
from mulligan.core.text import counted, one_line
from mulligan.loops import Watcher

_MOST_LISTED = 1000
# Words in the middle of a turn are working notes, unless they go with handing the work over.
_DELIVERY = re.compile(r"\b(?:git (?:commit|push)|gh pr create)\b")


@click.command()
@click.argument("file")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def command(file: str, as_json: bool) -> None:
    """Find loops and unsupported claims in a saved transcript.

    FILE is a saved session or a headless JSON stream of Claude Code, Codex, Gemini CLI or OpenCode, a mini-swe-agent
    trajectory, or OpenAI chat messages. Give - for standard input. [loops] in the config sets the limits.

    \b
    Example:
      mulligan replay session.jsonl
    """
    watcher = Watcher(load_policy(Path.cwd()).loops)
    name = "standard input" if file == "-" else file
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
            if stream.isatty():
                raise UsageError("standard input is a terminal; name a file, or pipe a transcript in")
            transcript = Transcript(stream, name)
            alarms, claims = _replayed(transcript, watcher)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}; name a transcript file that you can read") from None
    if transcript.records.skipped:
        _note(f"passed over {counted(transcript.records.skipped, 'line')} of {name}: not JSON")
    if transcript.records.cut_off:
        _note(f"{name} is cut off; what comes before its unfinished end was read")
    if max(len(alarms), len(claims)) >= _MOST_LISTED:
        _note(f"only the first {_MOST_LISTED} alarms and claims are listed")
    stop = next((alarm.step for alarm in alarms if alarm.level == "stop"), None)
    saved = 0 if stop is None else watcher.steps - stop
    if as_json:
        found = {"alarms": [alarm._asdict() for alarm in alarms], "claims": [claim._asdict() for claim in claims]}
        summary = {"format_version": 1, "source": transcript.format, "steps": watcher.steps, "steps_saved": saved}
        click.echo(json.dumps(summary | found, indent=2))
        return
    rows = [(alarm.step, f"{alarm.level} ({alarm.rule})", alarm.message) for alarm in alarms]
    rows += [(claim.step, f"claim ({claim.rule})", f'"{claim.text}" {claim.message}') for claim in claims]
    for step, label, message in sorted(rows, key=lambda row: row[0]):
        click.echo(f"step {step}: {label}\n  {message}")
    totals = (counted(watcher.steps, "step"), counted(len(alarms), "alarm"), counted(len(claims), "unsupported claim"))
    click.echo(f"{transcript.format} transcript: {', '.join(totals)}.")
    if stop is not None:
        click.echo(f"Stopping at step {stop} would have saved {counted(saved, 'step')}.")


def _replayed(steps: Iterable[Step], watcher: Watcher) -> tuple[list[Alarm], list[Claim]]:
    alarms: list[Alarm] = []
    claims: list[Claim] = []
    stopped: set[str] = set()  # a loop that goes on after its stop is listed once
    for step in steps:
        delivers = step.kind == "say" or (step.text and step.kind == "shell" and _DELIVERY.search(step.action))
        if delivers and len(claims) < _MOST_LISTED:
            claims += watcher.claims(step.text)
        for alarm in watcher.see(step):
            if alarm.level == "nudge":
                stopped.discard(alarm.rule)
            if alarm.rule not in stopped and len(alarms) < _MOST_LISTED:
                alarms.append(alarm)
            if alarm.level == "stop":
                stopped.add(alarm.rule)
    return alarms, claims


def _note(text: str) -> None:
    click.echo(f"mulligan: {one_line(text, 500)}", err=True)
