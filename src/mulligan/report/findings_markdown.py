"""Findings as Markdown, for a pull request or a job summary. Whatever comes from the change is shown as code."""

from collections.abc import Iterable

from mulligan.core.findings import Excused, Finding, Judged
from mulligan.report.findings import HOW_TO_ACCEPT, inert, notes_of, shown_path, standing, verdict
from mulligan.report.markup import span

# In characters. Five full sections fit a comment on GitHub (65,536), and so a job summary (1 MiB).
_SECTION_ROOM = 12_000


def as_markdown(judged: Judged) -> str:
    sections = {
        "Blocking": [_finding(each) for each in judged.findings if each.blocks],
        "Accepted": [_excused(each) for each in judged.excused if each.how == "accepted"],
        "Exempted": [_excused(each) for each in judged.excused if each.how == "exempted"],
        "Not blocking": [_finding(each) for each in judged.findings if not each.blocks],
        "Notes": [_item(span(note)) for note in notes_of(judged)],
    }
    parts = ["## Mulligan check", verdict(judged, span(judged.scope))]
    for title, items in sections.items():
        parts += [f"### {title}", "\n".join(_fitting(items))] if items else []
    if judged.blocks:
        parts.append(HOW_TO_ACCEPT)
    return inert("\n\n".join(parts))


def _finding(finding: Finding) -> str:
    return _described(finding, finding.advice if finding.blocks else "")


def _excused(excused: Excused) -> str:
    return _described(excused.finding, f"{standing(excused).capitalize()}: {span(excused.reason)}")


def _described(finding: Finding, remark: str) -> str:
    place = "" if finding.path == "." else f" in {span(f'{shown_path(finding.path)}:{finding.line}')}"
    return _item(
        f"**{finding.rule}** ({finding.severity}){place}: {span(finding.message)}",
        finding.evidence and f"Evidence: {span(finding.evidence)}",
        remark,
        f"Fingerprint: {span(finding.fingerprint)}",
    )


def _item(first: str, *details: str) -> str:
    return "\n".join([f"- {first}", *(f"  - {detail}" for detail in details if detail)])


def _fitting(items: list[str]) -> Iterable[str]:
    room = _SECTION_ROOM
    for shown, item in enumerate(items):
        room -= len(item) + 1
        if room < 0:
            yield _item(f"And {len(items) - shown} more, which `mulligan check` lists in its other formats.")
            return
        yield item
