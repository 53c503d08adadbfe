"""Findings for a person, a script, or GitHub's log. Whatever comes from the change stays text."""

import os
from collections.abc import Sequence

from mulligan.core.findings import Finding
from mulligan.core.text import counted, one_line

FORMAT_VERSION = 1
_COLOURS = {"critical": "1;31", "high": "31", "medium": "33", "low": "36", "info": "2"}
_ANNOTATIONS = {"critical": "error", "high": "error", "medium": "warning", "low": "notice", "info": "notice"}


def shown_path(path: str) -> str:
    """The path, with bytes that are not UTF-8 written as `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def verdict(findings: Sequence[Finding], scope: str) -> str:
    blocking = sum(finding.blocks for finding in findings)
    notes = counted(len(findings) - blocking, "note")
    if blocking:
        rest = f" and {notes}" if len(findings) > blocking else ""
        return f"Blocked: {counted(blocking, 'finding')}{rest} in {one_line(scope, 300)}."
    return f"{f'Nothing blocks: {notes}' if findings else 'Nothing found'} in {one_line(scope, 300)}."


def as_text(findings: Sequence[Finding], scope: str, notes: Sequence[str] = (), *, colour: bool = False) -> str:
    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    lines = []
    for finding in findings:
        path = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in shown_path(finding.path))
        place = "" if path == "." else paint(f"{path}:{finding.line}", "1") + ": "
        severity = paint(finding.severity, _COLOURS[finding.severity])
        lines.append(f"{place}{severity}: {one_line(finding.message, 500)} [{finding.rule}]")
        if finding.evidence:
            lines.append(f"    | {one_line(finding.evidence, 500)}")
        if finding.blocks:
            lines += [f"    {finding.advice}", paint(f"    fingerprint: {finding.fingerprint}", "2")]
        lines.append("")
    lines += [one_line(note, 500) for note in notes]
    lines.append(verdict(findings, scope))
    if any(finding.blocks for finding in findings):
        lines.append("To accept one, add its fingerprint and a reason to [[exemptions]] in the base's mulligan.toml.")
    return _inert("\n".join(lines))


def as_json(findings: Sequence[Finding], notes: Sequence[str] = ()) -> str:
    import json

    document = {
        "format_version": FORMAT_VERSION,
        "findings": [
            {key: well_formed(value) if isinstance(value, str) else value for key, value in finding._asdict().items()}
            for finding in findings
        ],
        "notes": [well_formed(note) for note in notes],
    }
    return json.dumps(document, indent=2)


def as_annotations(findings: Sequence[Finding], scope: str, notes: Sequence[str] = ()) -> str:
    """GitHub Actions workflow commands."""
    lines = []
    for finding in findings:
        place = {} if finding.path == "." else {"file": shown_path(finding.path), "line": str(finding.line)}
        properties = ",".join(
            f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
            for name, value in {**place, "title": f"{finding.rule} ({finding.severity})"}.items()
        )
        parts = (finding.message, finding.evidence, finding.advice, f"fingerprint: {finding.fingerprint}")
        body = "\n".join(one_line(part, 500) for part in parts if part)
        lines.append(f"::{_ANNOTATIONS[finding.severity]} {properties}::{_escaped(body)}")
    lines += [f"::notice::{_escaped(one_line(note, 500))}" for note in notes]
    return _inert("\n".join([*lines, verdict(findings, scope)]), commands=len(lines))


def well_formed(text: str) -> str:
    """Without lone surrogates, which strict JSON parsers refuse."""
    try:
        return shown_path(text)
    except UnicodeError:
        return text.encode(errors="backslashreplace").decode()


def _escaped(text: str) -> str:
    text = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _inert(text: str, commands: int = 0) -> str:
    """CI runners obey `::name` at the start of a log line, and `##[name]` or `##vso[` anywhere in one."""
    lines = text.replace("##[", "## [").replace("##vso[", "## vso[").split("\n")
    return "\n".join(
        f"./{line}" if number >= commands and line.lstrip().startswith("::") else line
        for number, line in enumerate(lines)
    )
