"""`mulligan report`."""

import json
from typing import TYPE_CHECKING

import click

from mulligan.cli import _options

if TYPE_CHECKING:
    from mulligan.report.record import RunRecord

_EXAMPLES = """\b
Examples:
  mulligan report
  mulligan report 3fa9 --format html > report.html
  mulligan report --format pr | gh pr create --title "Fix the login bug" --body-file -
"""


@click.command(epilog=_EXAMPLES)
@_options.run_id
@click.option(
    "--format",
    "form",
    type=click.Choice(["md", "pr", "html", "json", "yaml", "prov"]),
    default="md",
    show_default=True,
    help="Markdown, a pull request's text, one HTML page, JSON, a YAML recovery record, or W3C PROV-JSON.",
)
def command(run_id: str | None, form: str) -> None:
    """Print a run's whole record: attempts, findings, diffs and guidance."""
    from mulligan.cli._runs import latest
    from mulligan.runs.record import gather

    # As bytes, since each format is UTF-8 whatever the locale.
    click.echo(_written(gather(latest(run_id)), form).encode(), nl=False)


def _written(record: "RunRecord", form: str) -> str:
    from mulligan.report import html, markdown, pull_request, recovery, result

    if form == "prov":
        from mulligan.report.provenance import as_prov

        return as_prov(record)
    if form == "pr":
        from mulligan.runs.change import patch_if_kept

        return pull_request.as_pull_request(record, patch_if_kept(record.state))
    if form == "json":
        return json.dumps(result.whole_json(record), indent=2) + "\n"
    return {"md": markdown.whole_markdown, "html": html.as_html, "yaml": recovery.as_yaml}[form](record)
