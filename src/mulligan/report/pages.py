"""Fills the HTML templates. A page extends `page.html`, which brings the stylesheet and forbids every request."""

from typing import Any

from mulligan.report import words
from mulligan.report.safe import safe


def render(template: str, **context: Any) -> str:
    """Every value is redacted and escaped as it is written."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mulligan.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: safe(value) if type(value) is str else value,
    )
    environment.filters.update(duration=words.duration, dollars=words.dollars)
    return environment.get_template(template).render(**context)
