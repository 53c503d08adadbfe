"""`mulligan memory`"""

import json
import sys
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click

from mulligan.config import state_home
from mulligan.core.errors import UsageError
from mulligan.core.text import counted, one_line
from mulligan.journal.memory import GENERAL, FailureMemory, KnownFailure, project_key
from mulligan.journal.memory_file import as_record, export_text, read_export
from mulligan.journal.memory_words import nearness, words_of

_all = click.option("--all", "everywhere", is_flag=True, help="Every project, not only this one.")
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_limit = click.option("--limit", type=click.IntRange(1), default=50, metavar="N", help="The most to show (50).")


@click.group(epilog='Example: mulligan memory search "connection refused"', invoke_without_command=True)
@_all
@_json
@_limit
@click.pass_context
def command(context: click.Context, everywhere: bool, as_json: bool, limit: int) -> None:
    """Known failures, with what fixed them and what did not. By itself, lists them."""
    if context.invoked_subcommand is None:
        context.forward(list_)
    elif everywhere or as_json:
        raise UsageError(f"put the options after `{context.invoked_subcommand}`, not before it")


@command.command("list")
@_all
@_json
@_limit
def list_(everywhere: bool, as_json: bool, limit: int) -> None:
    """This project's failures and the general ones, newest first."""
    with _memory() as memory:
        nothing = "No failures are remembered here yet. `mulligan run` records them as it works."
        _show(memory.entries(_scope(everywhere)), as_json, limit, nothing)


@command.command()
@click.argument("words", nargs=-1, required=True)
@_all
@_json
@_limit
def search(words: tuple[str, ...], everywhere: bool, as_json: bool, limit: int) -> None:
    """Failures that mention all of WORDS, or whose message is near them."""
    query = " ".join(words)
    terms, query_words = query.casefold().split(), words_of(query)

    def matches(entry: KnownFailure) -> bool:
        text = "\n".join((entry.id, entry.signature, entry.message, entry.root_cause, entry.fix, *entry.failed))
        text = text.casefold()
        return all(term in text for term in terms) or bool(nearness(query_words, words_of(entry.message)))

    with _memory() as memory:
        nothing = "No remembered failure matches. Try fewer words" + ("." if everywhere else ", or --all.")
        _show(filter(matches, memory.entries(_scope(everywhere))), as_json, limit, nothing)


@command.command()
@click.argument("ids", nargs=-1)
@click.option("--project", "whole_project", is_flag=True, help="All of this project's own failures.")
def forget(ids: tuple[str, ...], whole_project: bool) -> None:
    """Delete the failures with these IDS. The start of an id will do."""
    if bool(ids) == whole_project:
        raise UsageError("say what to forget: ids from `mulligan memory list`, or --project for all of this project's")
    with _memory() as memory:
        if whole_project:
            entries = [entry for entry in memory.entries(_scope(False)) if entry.project != GENERAL]
        else:
            entries = list({memory.find(id) for id in ids})
        memory.forget(entries)
    click.echo(f"Forgot {counted(len(entries), 'failure')}.")


@command.command()
@click.argument("file", default="-")
@_all
def export(file: str, everywhere: bool) -> None:
    """Write this project's failures and the general ones as JSON, to a new FILE or standard output."""
    with _memory() as memory:
        entries = list(memory.entries(_scope(everywhere)))
    text = export_text(entries, name_projects=everywhere)
    if file == "-":
        click.echo(text)
        return
    try:
        with open(file, "x", encoding="utf-8") as output:
            output.write(text + "\n")
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}; name a new file in a folder that exists") from None
    click.echo(f"Exported {counted(len(entries), 'failure')} to {one_line(file)}.")


@command.command("import")
@click.argument("file")
def import_(file: str) -> None:
    """Merge an exported FILE, or - for standard input, into this project's memory.

    Its text will be shown to your agent, so import only what you trust.
    """
    entries = read_export(file, project_key(Path.cwd()))
    with _memory() as memory:
        added = memory.add(entries)
    click.echo(f"Imported {counted(added, 'failure')}; {len(entries) - added} already known.")


def _memory() -> FailureMemory:
    return FailureMemory(Path(state_home()))


def _scope(everywhere: bool) -> str | None:
    return None if everywhere else project_key(Path.cwd())


def _show(entries: Iterable[KnownFailure], as_json: bool, limit: int, nothing: str) -> None:
    shown = list(islice(entries, min(limit + 1, sys.maxsize)))
    if len(shown) > limit:
        shown.pop()
        click.echo(f"mulligan: showing the newest {limit}; raise --limit for more", err=True)
    if as_json:
        records = [{"id": entry.id, **as_record(entry, name_project=True)} for entry in shown]
        click.echo(json.dumps({"format_version": 1, "failures": records}, indent=2))
    else:
        here = project_key(Path.cwd())
        click.echo("\n\n".join(_described(entry, here) for entry in shown) or nothing)


def _described(entry: KnownFailure, here: str) -> str:
    where = "" if entry.project == here else f"  ({one_line(entry.project) or 'general'})"
    rows = [("failure", entry.message or entry.signature), ("cause", entry.root_cause)]
    rows += [("fix", entry.fix or "none verified yet"), *(("failed", approach) for approach in entry.failed)]
    head = f"{entry.id}  {time.strftime('%Y-%m-%d', time.localtime(entry.updated))}{where}"
    return "\n".join([head, *(f"  {label + ':':9}{one_line(text, 300)}" for label, text in rows if text)])
