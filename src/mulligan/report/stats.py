"""The journal's counters as figures: JSON, whose keys are a public format, and tables made from it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mulligan.core.outcomes import TURN_OUTCOMES
from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.text import counted, one_line, some
from mulligan.report import words
from mulligan.report.safe import safe_data

_STATUSES = ("resolved", "escalated", "blocked", "halted", "abandoned")
_INTERVENTIONS = {"denied": "Denied", "caught": "Caught", "saved": "Work saved", "allowed": "Allowed by you"}
_MOST_ROWS = 12

Figures = dict[str, Any]


def as_json(groups: Mapping[tuple[str, str], Counter[str]], workspace: str | None) -> Figures:
    def of(wanted: str, size: str) -> list[tuple[str, Counter[str]]]:
        named = [(name, counts) for (kind, name), counts in groups.items() if kind == wanted]
        return sorted(named, key=lambda pair: (-pair[1][size], pair[0]))

    figures = {
        "format_version": FORMAT_VERSION,
        "workspace": workspace,
        **_runs(groups.get(("total", ""), Counter())),
        "by_agent": [{"agent": name, **_runs(counts)} for name, counts in of("agent", "runs")],
        "by_strategy": [{"strategy": name, **_retries(counts)} for name, counts in of("strategy", "attempts")],
    }
    return dict(safe_data(figures))


def _runs(counts: Counter[str]) -> Figures:
    return {
        "runs": int(counts["runs"]),
        "turns": int(counts["turns"]),
        "statuses": {status: int(counts[f"status:{status}"]) for status in _STATUSES},
        "outcomes": _outcomes(counts),
        "interventions": {kind: _commonest(counts, f"{kind}:") for kind in _INTERVENTIONS},
        "needed_recovery": int(counts["setbacks"]),
        "recovered": int(counts["recovered"]),
        "recovery_rate": _ratio(counts["recovered"], counts["setbacks"]),
        "attempts": int(counts["attempts"]),
        "mean_attempts": _ratio(counts["attempts"], counts["runs"]),
        "mean_seconds_to_recovery": _ratio(counts["recovery_seconds"], counts["recovered"]),
        **_shared(counts),
    }


def _outcomes(counts: Counter[str]) -> dict[str, int]:
    """Turns by what they were, and other runs by their status."""
    turns = Counter({outcome: int(counts[f"outcome:{outcome}"]) for outcome in (*TURN_OUTCOMES, "halted")})
    others = Counter({each: int(counts[f"status:{each}"] - counts[f"turn-status:{each}"]) for each in _STATUSES})
    return dict(turns + others)


def _retries(counts: Counter[str]) -> Figures:
    return {
        "attempts": int(counts["attempts"]),
        "recovered": int(counts["result:resolved"]),
        "progressed": int(counts["result:progress"]),
        "recovery_rate": _ratio(counts["result:resolved"], counts["attempts"]),
        "mean_seconds": _ratio(counts["seconds"], counts["attempts"]),
        **_shared(counts),
    }


def _shared(counts: Counter[str]) -> Figures:
    """An agent that reports no cost must not pass for a free one."""
    return {
        "cost": round(float(counts["cost"]), 6) if counts["priced"] else None,
        "mean_cost": _ratio(counts["cost"], counts["priced"]),
        "patterns": _commonest(counts, "pattern:"),
        "causes": _commonest(counts, "cause:"),
    }


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None


def _commonest(counts: Counter[str], prefix: str) -> dict[str, int]:
    return {key.removeprefix(prefix): int(number) for key, number in counts.most_common() if key.startswith(prefix)}


def as_text(figures: Figures) -> str:
    if not figures["runs"]:
        return "No run has ended or paused yet."
    where = one_line(figures["workspace"]) if figures["workspace"] else "all workspaces"
    turns = f" ({figures['turns']} under live hooks, one a turn)" if figures["turns"] else ""
    statuses = ", ".join(f"{number} {outcome}" for outcome, number in figures["outcomes"].items())
    rate = f"{figures['recovered']} of the {counted(figures['needed_recovery'], 'run')} with a setback ended resolved"
    cost = figures["cost"]
    summary = [
        ["Recovery rate", f"{_percent(figures)}: {rate}" if figures["needed_recovery"] else "no run had a setback"],
        ["Attempts", f"{figures['attempts']}, or {figures['mean_attempts']:.1f} a run"],
        ["Time to recovery", _known(figures["mean_seconds_to_recovery"], lambda s: f"{words.duration(s)} on average")],
        ["Cost", "not reported" if cost is None else words.dollars(cost)],
        ["Patterns", _listed(figures["patterns"], 4)],
        ["Causes", _listed(figures["causes"], 4)],
        *(
            [_INTERVENTIONS[kind], f"{sum(rules.values())}: {_listed(rules, 4)}"]
            for kind, rules in figures["interventions"].items()
            if rules
        ),
    ]
    agents = [
        [
            row["agent"],
            str(row["runs"]),
            f"{row['recovered']}/{row['needed_recovery']}",
            _percent(row),
            f"{row['mean_attempts']:.1f}",
            *_usual(row, "mean_seconds_to_recovery"),
        ]
        for row in figures["by_agent"]
    ]
    strategies = [
        [
            row["strategy"],
            *(str(row[key]) for key in ("attempts", "recovered")),
            _percent(row),
            str(row["progressed"]),
            *_usual(row, "mean_seconds"),
        ]
        for row in figures["by_strategy"]
    ]
    usual = ["TIME", "COST", "PATTERN", "CAUSE"]
    parts = [
        f"{counted(figures['runs'], 'run')} in {where}{turns}: {statuses}",
        _table(summary),
        _table([["AGENT", "RUNS", "RECOVERED", "RATE", "ATTEMPTS", *usual], *agents]),
        _table([["STRATEGY", "TRIED", "RECOVERED", "RATE", "PROGRESS", *usual], *strategies]) if strategies else "",
        "ATTEMPTS, TIME and COST are means; PATTERN and CAUSE are the commonest.",
    ]
    return "\n\n".join(filter(None, parts))


def _usual(row: Figures, seconds: str) -> list[str]:
    commonest = (next(iter(row[key]), "-") for key in ("patterns", "causes"))
    return [_known(row[seconds], words.duration), _known(row["mean_cost"], words.dollars), *commonest]


def _percent(row: Figures) -> str:
    return _known(row["recovery_rate"], "{:.0%}".format)


def _known(value: float | None, write: Callable[[float], str]) -> str:
    return "-" if value is None else write(value)


def _listed(counts: Mapping[str, int], most: int) -> str:
    return some((f"{name} ({number})" for name, number in counts.items()), most) or "-"


def _table(rows: Sequence[Sequence[str]]) -> str:
    shown = rows[: _MOST_ROWS + 1]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in shown]
    more = [f"and {len(rows) - len(shown)} more, which --json lists"] if len(rows) > len(shown) else []
    return "\n".join([*lines, *more])
