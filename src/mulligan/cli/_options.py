"""Options that several commands take."""

import math

import click

from mulligan.cli._completion import run_ids

run_id = click.argument("run_id", metavar="[ID]", required=False, shell_complete=run_ids)
json_output = click.option("--json", "json_output", is_flag=True, help="Print one JSON document.")


def positive(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (0 < value < math.inf):
        raise click.BadParameter("it must be more than 0.")
    return value


def duration(context: click.Context, option: click.Parameter, value: str | None) -> float | None:
    from mulligan.config.parse import parse_duration

    return positive(context, option, None if value is None else parse_duration(value, option.opts[0]))
