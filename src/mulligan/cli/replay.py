"""`mulligan replay`"""

import json
import os
from pathlib import Path

import click

from mulligan.agents.transcripts.errors import Unreadable
from mulligan.agents.transcripts.file import Transcript
from mulligan.agents.transcripts.folders import files_under
from mulligan.config import load_policy
from mulligan.core.errors import UsageError
from mulligan.core.policy.loops import Loops
from mulligan.core.text import counted, one_line
from mulligan.loops import Watcher
from mulligan.loops.replaying import MOST_LISTED, Earlier, replay
from mulligan.report import replays
from mulligan.report.replays import Replayed, Skipped

_MOST_NAMED = 50  # of the files that were passed over; a folder of sessions also holds notes and tools' output


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def command(paths: tuple[str, ...], as_json: bool) -> None:
    """Find loops and unsupported claims in saved transcripts.

    FILE is a saved session or a headless JSON stream of Claude Code, Codex, Gemini CLI, OpenCode or Copilot CLI, a
    mini-swe-agent trajectory, or OpenAI chat messages. Give - for standard input. Several files, or a folder, are
    summed up. [loops] in the config sets the limits.

    \b
    Examples:
      mulligan replay session.jsonl
      mulligan replay ~/.claude/projects
    """
    limits = load_policy(Path.cwd()).loops
    if len(paths) == 1 and (paths[0] == "-" or not os.path.isdir(paths[0])):
        one = _replayed(paths[0], limits, None)
        click.echo(json.dumps(replays.json_of_one(one), indent=2) if as_json else replays.text_of_one(one))
        return
    many, skipped = _all_replayed(paths, limits)
    if as_json:
        click.echo(json.dumps(replays.json_of_many(many, skipped), indent=2))
        return
    for each in skipped[:_MOST_NAMED]:
        _note(f"passed over: {each.reason}")
    if len(skipped) > _MOST_NAMED:
        _note(f"passed over {len(skipped) - _MOST_NAMED} more; --json names them all")
    click.echo(replays.text_of_many(many, skipped))


def _all_replayed(paths: tuple[str, ...], limits: Loops) -> tuple[list[Replayed], list[Skipped]]:
    for path in paths:
        if path != "-" and not os.path.lexists(path):
            raise UsageError(f"{path} does not exist; name transcript files, or folders that hold some")
    many, skipped = [], []
    named, earlier = set(paths), Earlier()
    for file in files_under(paths):
        is_special = os.path.exists(file) and not (os.path.isfile(file) or os.path.isdir(file))
        if is_special and file not in named:  # a pipe that nobody writes to would block for ever
            skipped.append(Skipped(file, f"{file} is not a regular file"))
            continue
        try:
            many.append(_replayed(file, limits, earlier))
        except Unreadable as error:
            skipped.append(Skipped(file, error.cause))
    if not many:
        example = f" ({skipped[0].reason})" if skipped else ""
        raise UsageError(f"found no transcript in {' '.join(paths[:3])}{example}; name a folder of saved sessions")
    return many, skipped


def _replayed(file: str, limits: Loops, earlier: Earlier | None) -> Replayed:
    name = "standard input" if file == "-" else file
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
            if stream.isatty():
                raise Unreadable("standard input is a terminal", "name a file, or pipe a transcript in")
            transcript = Transcript(stream, name)
            found = replay(transcript, Watcher(limits), earlier)
    except OSError as error:
        raise Unreadable(f"cannot read {name}: {error.strerror}", "name a transcript file that you can read") from None
    if transcript.records.skipped:
        _note(f"passed over {counted(transcript.records.skipped, 'line')} of {name}: not JSON")
    if transcript.records.cut_off:
        _note(f"{name} is cut off; what comes before its unfinished end was read")
    if max(len(found.alarms), len(found.claims)) >= MOST_LISTED:
        _note(f"only the first {MOST_LISTED} alarms and claims of {name} are listed")
    return Replayed(file, transcript.format, transcript.is_subagent, found)


def _note(text: str) -> None:
    click.echo(f"mulligan: {one_line(text, 500)}", err=True)
