"""Findings as SARIF 2.1.0, for code-scanning services."""

import json
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from mulligan._version import __version__
from mulligan.core.findings import Excused, Finding, Judged
from mulligan.report.findings import excuse_line, notes_of, well_formed

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}


def as_sarif(judged: Judged, summaries: Mapping[str, str]) -> str:
    """`summaries` describes each rule, by id."""
    shown = (*judged.findings, *(each.finding for each in judged.excused))
    advice = {finding.rule: finding.advice for finding in shown}
    ids = sorted(advice)
    rules = [
        {"id": name, "shortDescription": {"text": summaries.get(name, name)}, "help": {"text": advice[name]}}
        for name in ids
    ]
    notifications = [{"level": "note", "message": _message(note)} for note in notes_of(judged)]
    results = [_result(finding, ids.index(finding.rule)) for finding in judged.findings]
    results += [_suppressed(each, ids.index(each.finding.rule)) for each in judged.excused]
    run = {
        "tool": {"driver": {"name": "Mulligan", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path)), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line},
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message("\n".join(filter(None, (finding.message, finding.evidence)))),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"mulligan/v1": finding.fingerprint},
        "properties": {"severity": finding.severity},
        "suppressions": [],
    }


def _suppressed(excused: Excused, rule_index: int) -> dict[str, Any]:
    """Only a note, since a service that ignores suppressions would otherwise fail the pull request."""
    suppression = {"kind": "external", "status": "accepted", "justification": excuse_line(excused)}
    return _result(excused.finding, rule_index) | {"level": "note", "suppressions": [suppression]}


def _message(text: str) -> dict[str, str]:
    """In a SARIF message `[text](target)` is a link, and braces are placeholders."""
    return {"text": well_formed(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")}
