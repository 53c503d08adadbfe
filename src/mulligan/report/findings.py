"""Findings for a person, a script, or GitHub's log. Whatever comes from the change stays text."""

import os
from collections import Counter
from collections.abc import Iterable

from mulligan.core.findings import Excused, Finding, Judged, Unread
from mulligan.core.text import counted, one_line, some

FORMAT_VERSION = 1
HOW_TO_ACCEPT = "A reviewer can accept one with `--accept FINGERPRINT`, or under `[[exemptions]]` in the base's config."
_COLOURS = {"critical": "1;31", "high": "31", "medium": "33", "low": "36", "info": "2"}
_ANNOTATIONS = {"critical": "error", "high": "error", "medium": "warning", "low": "notice", "info": "notice"}


def shown_path(path: str) -> str:
    """The path, with bytes that are not UTF-8 written as `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def verdict(judged: Judged, scope: str = "") -> str:
    """`scope` is the judged one, for a format that spells it in its own way."""
    blocking = sum(finding.blocks for finding in judged.findings)
    others = len(judged.findings) - blocking
    counts = [counted(number, noun) for number, noun in ((blocking, "finding"), (others, "note")) if number]
    excuses = Counter(each.how for each in judged.excused)
    counts += [counted(number, f"{how} finding") for how, number in sorted(excuses.items())]
    where = scope or one_line(judged.scope, 300)
    if judged.unread:
        where += f", of which {len(judged.unread)} {'was' if len(judged.unread) == 1 else 'were'} not read in full"
    if not counts:
        return f"Nothing found in {where}."
    listed = " and ".join(filter(None, (", ".join(counts[:-1]), counts[-1])))
    return f"{'Blocked' if blocking else 'Nothing blocks'}: {listed} in {where}."


def unread_notes(unread: Iterable[Unread]) -> list[str]:
    paths: dict[str, list[str]] = {}
    for each in unread:
        paths.setdefault(each.what, []).append(one_line(shown_path(each.path), 80))
    return [f"Not read: {what}, in {some(files)}." for what, files in paths.items()]


def notes_of(judged: Judged) -> list[str]:
    return [*unread_notes(judged.unread), *judged.notes]


def standing(excused: Excused) -> str:
    return f"{excused.how} until {excused.expires}" if excused.expires else excused.how


def excuse_line(excused: Excused) -> str:
    return f"{standing(excused)}: {one_line(excused.reason, 500)}"


def as_text(judged: Judged, *, colour: bool = False, way_past: str = HOW_TO_ACCEPT) -> str:
    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    def opening(finding: Finding, grade: str) -> list[str]:
        path = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in shown_path(finding.path))
        place = "" if path == "." else paint(f"{path}:{finding.line}", "1") + ": "
        evidence = [f"    | {one_line(finding.evidence, 500)}"] if finding.evidence else []
        return [f"{place}{grade}: {one_line(finding.message, 500)} [{finding.rule}]", *evidence]

    def fingerprint(finding: Finding) -> str:
        return paint(f"    fingerprint: {finding.fingerprint}", "2")

    lines = []
    for finding in judged.findings:
        lines += opening(finding, paint(finding.severity, _COLOURS[finding.severity]))
        lines += [f"    {finding.advice}", fingerprint(finding), ""] if finding.blocks else [""]
    for each in judged.excused:
        lines += opening(each.finding, paint(each.how, _COLOURS["low"]))
        lines += [f"    {excuse_line(each)}", fingerprint(each.finding), ""]
    lines += [one_line(note, 500) for note in notes_of(judged)]
    lines.append(verdict(judged))
    if judged.blocks:
        lines.append(way_past)
    return inert("\n".join(lines))


def as_json(judged: Judged) -> str:
    import json

    def fields(finding: Finding, **more: str | None) -> dict[str, object]:
        named = finding._asdict() | more
        return {key: well_formed(value) if isinstance(value, str) else value for key, value in named.items()}

    def excused(how: str) -> list[dict[str, object]]:
        chosen = (each for each in judged.excused if each.how == how)
        return [fields(each.finding, reason=each.reason, expires=each.expires or None) for each in chosen]

    document = {
        "format_version": FORMAT_VERSION,
        "findings": [fields(finding) for finding in judged.findings],
        "accepted": excused("accepted"),
        "exempted": excused("exempted"),
        "notes": [well_formed(note) for note in notes_of(judged)],
        "unread": [{"path": well_formed(each.path), "what": each.what} for each in judged.unread],
    }
    return json.dumps(document, indent=2)


def as_annotations(judged: Judged) -> str:
    """GitHub Actions workflow commands."""
    lines = [_annotation(each, _ANNOTATIONS[each.severity], each.severity, each.advice) for each in judged.findings]
    lines += [_annotation(each.finding, "notice", each.how, excuse_line(each)) for each in judged.excused]
    lines += [f"::notice::{_escaped(one_line(note, 500))}" for note in notes_of(judged)]
    return inert("\n".join([*lines, verdict(judged)]), commands=len(lines))


def _annotation(finding: Finding, level: str, grade: str, remark: str) -> str:
    place = {} if finding.path == "." else {"file": shown_path(finding.path), "line": str(finding.line)}
    properties = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in {**place, "title": f"{finding.rule} ({grade})"}.items()
    )
    parts = (finding.message, finding.evidence, remark, f"fingerprint: {finding.fingerprint}")
    body = "\n".join(one_line(part, 500) for part in parts if part)
    return f"::{level} {properties}::{_escaped(body)}"


def well_formed(text: str) -> str:
    """Without lone surrogates, which strict JSON parsers refuse."""
    try:
        return shown_path(text)
    except UnicodeError:
        return text.encode(errors="backslashreplace").decode()


def _escaped(text: str) -> str:
    text = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def inert(text: str, commands: int = 0) -> str:
    """CI runners obey `::name` at the start of a log line, and `##[name]` or `##vso[` anywhere in one."""
    lines = text.replace("##[", "## [").replace("##vso[", "## vso[").split("\n")
    return "\n".join(
        f"./{line}" if number >= commands and line.lstrip().startswith("::") else line
        for number, line in enumerate(lines)
    )
