"""Findings as SARIF 2.1.0, for code-scanning services."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from mulligan._version import __version__
from mulligan.core.findings import Finding
from mulligan.report.findings import well_formed

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}


def as_sarif(findings: Sequence[Finding], summaries: Mapping[str, str], notes: Sequence[str] = ()) -> str:
    """`summaries` describes each rule, by id."""
    advice = {finding.rule: finding.advice for finding in findings}
    ids = sorted(advice)
    rules = [
        {"id": name, "shortDescription": {"text": summaries.get(name, name)}, "help": {"text": advice[name]}}
        for name in ids
    ]
    notifications = [{"level": "note", "message": _message(note)} for note in notes]
    run = {
        "tool": {"driver": {"name": "Mulligan", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, ids.index(finding.rule)) for finding in findings],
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
    }


def _message(text: str) -> dict[str, str]:
    """In a SARIF message `[text](target)` is a link, and braces are placeholders."""
    return {"text": well_formed(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")}
