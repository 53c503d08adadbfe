"""What `replay` found in one transcript, or in many, as text and as JSON."""

from collections import Counter
from typing import Any, NamedTuple

from mulligan.core.text import counted, one_line
from mulligan.loops.replaying import Replay

_FORMAT_VERSION = 1
_CLAIM_KEYS = ("step", "rule", "text", "message")


class Replayed(NamedTuple):
    file: str
    source: str  # the transcript's format
    is_subagent: bool
    found: Replay


class Skipped(NamedTuple):
    file: str
    reason: str  # a sentence that names the file


def json_of_one(one: Replayed) -> dict[str, Any]:
    return {"format_version": _FORMAT_VERSION, **_findings(one)}


def json_of_many(many: list[Replayed], skipped: list[Skipped]) -> dict[str, Any]:
    return {
        "format_version": _FORMAT_VERSION,
        "totals": _totals(many) | {"skipped": len(skipped)},
        "rules": _by_rule(many),
        "transcripts": [_among_many(one) for one in many],
        "skipped": [each._asdict() for each in skipped],
    }


def text_of_one(one: Replayed) -> str:
    found = one.found
    lines = [*_listed(found), f"{one.source} transcript: {_counts(found)}."]
    if found.stop:
        lines.append(f"Stopping at step {found.stop.step} would have saved {counted(found.steps_saved, 'step')}.")
    return "\n".join(lines)


def text_of_many(many: list[Replayed], skipped: list[Skipped]) -> str:
    lines = []
    for one in many:
        if one.found.alarms or one.found.claims:
            heading = f"{one_line(one.file, 1000)}{' (subagent)' if one.is_subagent else ''}: {_counts(one.found)}"
            lines += [heading, *(f"  {line}" for line in _listed(one.found)), ""]
    if rules := _by_rule(many):
        lines.append(f"{'Rule':<20} {'Transcripts':>11} {'Nudges':>7} {'Stops':>6} {'Claims':>7}")
        for rule, row in rules.items():
            lines.append(f"{rule:<20} {row['transcripts']:>11} {row['nudges']:>7} {row['stops']:>6} {row['claims']:>7}")
        lines.append("")
    return "\n".join([*lines, *_summed_up(_totals(many), len(skipped))])


def _among_many(one: Replayed) -> dict[str, Any]:
    return {"file": one.file, "subagent": one.is_subagent, "shared_steps": one.found.shared_steps, **_findings(one)}


def _findings(one: Replayed) -> dict[str, Any]:
    return {
        "source": one.source,
        "steps": one.found.steps,
        "steps_saved": one.found.steps_saved,
        "alarms": [alarm._asdict() for alarm in one.found.alarms],
        "claims": [{key: getattr(claim, key) for key in _CLAIM_KEYS} for claim in one.found.claims],
    }


def _listed(found: Replay) -> list[str]:
    rows = [(alarm.step, f"{alarm.level} ({alarm.rule})", alarm.message) for alarm in found.alarms]
    rows += [(claim.step, f"claim ({claim.rule})", f'"{claim.text}" {claim.message}') for claim in found.claims]
    rows.sort(key=lambda row: row[0])
    return [line for step, label, message in rows for line in (f"step {step}: {label}", f"  {message}")]


def _counts(found: Replay) -> str:
    claims = counted(len(found.claims), "unsupported claim")
    return f"{counted(found.steps, 'step')}, {counted(len(found.alarms), 'alarm')}, {claims}"


def _totals(many: list[Replayed]) -> dict[str, int]:
    return {
        "transcripts": len(many),
        "subagents": sum(one.is_subagent for one in many),
        "steps": sum(one.found.steps - one.found.shared_steps for one in many),
        "shared_steps": sum(one.found.shared_steps for one in many),
        "steps_saved": sum(one.found.steps_saved for one in many),
        "nudged": sum(bool(one.found.alarms) for one in many),
        "stopped": sum(bool(one.found.stop) for one in many),
        "with_claims": sum(bool(one.found.claims) for one in many),
        "alarms": sum(len(one.found.alarms) for one in many),
        "claims": sum(len(one.found.claims) for one in many),
    }


def _by_rule(many: list[Replayed]) -> dict[str, dict[str, int]]:
    """The rule that fired in most transcripts comes first."""
    spread: Counter[str] = Counter()
    times: Counter[tuple[str, str]] = Counter()
    for one in many:
        fired = [(alarm.rule, f"{alarm.level}s") for alarm in one.found.alarms]
        fired += [(claim.rule, "claims") for claim in one.found.claims]
        times.update(fired)
        spread.update(sorted({rule for rule, _ in fired}))
    return {
        rule: {"transcripts": count, **{column: times[rule, column] for column in ("nudges", "stops", "claims")}}
        for rule, count in spread.most_common()
    }


def _summed_up(totals: dict[str, int], skipped: int) -> list[str]:
    of_subagents = f" ({totals['subagents']} of subagents)" if totals["subagents"] else ""
    passed_over = f" Passed over {counted(skipped, 'file')}." if skipped else ""
    saved = f", which would have saved {counted(totals['steps_saved'], 'step')}" if totals["stopped"] else ""
    transcripts, steps = counted(totals["transcripts"], "transcript"), counted(totals["steps"], "step")
    copies = f", besides {totals['shared_steps']} copied from one to another" if totals["shared_steps"] else ""
    return [
        f"{transcripts}{of_subagents}, {steps}{copies}.{passed_over}",
        f"Loops: {totals['nudged']} nudged, {totals['stopped']} stopped{saved}.",
        f"Unsupported claims: {totals['claims']}, in {counted(totals['with_claims'], 'transcript')}.",
    ]
