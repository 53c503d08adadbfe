"""The scribe's step: record the latest advice in the plan's iteration notes, and check the write."""

import os
import re
import shutil
from pathlib import Path

from mulligan.config.plan import NOTES_HEADING, is_notes_heading, parse_plan
from mulligan.core.effects import Amend
from mulligan.core.encoding import decode, encode_like
from mulligan.core.errors import UsageError
from mulligan.core.events import Amended
from mulligan.core.text import one_line
from mulligan.supervisor.attempt import agent_named, call_agent
from mulligan.supervisor.run import Run


def amend(run: Run, effect: Amend) -> Amended:
    state, advice = run.state, run.state.advice[-1]
    path = Path(state.spec.plan)
    label = f"Amendment {len(state.advice)} (run {state.id}, {state.task.name}, {advice.trigger})"
    line = one_line(f"- {label}: {advice.strategy}", 1200)
    cost = None
    try:
        old = path.read_bytes()
        if line not in decode(old, path.name):
            new, cost = _by_scribe(run, path, old, line) if run.policy.roles.scribe else (_noted(old, path, line), None)
            if line not in decode(new, path.name):
                return Amended(False, detail="the scribe did not write it", cost=cost)
            if parse_plan(new, path.name) != parse_plan(old, path.name):
                return Amended(False, detail="the scribe changed more than the iteration notes", cost=cost)
            _replace(path, new)
        written = line in decode(path.read_bytes(), path.name)
    except (OSError, UsageError) as error:
        return Amended(False, detail=str(error), cost=cost)
    return Amended(written, run.snapshot(), "" if written else "it is not in the file", cost)


def _noted(data: bytes, path: Path, line: str) -> bytes:
    """The plan with one more note, in the encoding and line ends that it had."""
    text = decode(data, path.name).rstrip("\n") + "\n"
    headings = list(re.finditer(r"(?m)^[ \t]*##[ \t]+(.*)$", text))
    at = next((index for index, heading in enumerate(headings) if is_notes_heading(heading[1].strip("# "))), None)
    if at is None:
        text += f"\n## {NOTES_HEADING}\n\n{line}\n"
    elif at == len(headings) - 1:
        text += f"{line}\n"
    else:
        end = headings[at + 1].start()
        text = f"{text[:end].rstrip()}\n{line}\n\n{text[end:]}"
    return encode_like(text, data)


def _by_scribe(run: Run, path: Path, old: bytes, line: str) -> tuple[bytes, float | None]:
    """What the scribe would make of the plan. Its writes are all undone; the caller keeps this one if sound."""
    prompt = (
        f"In the file {path}, add the line below, exactly as it is, at the end of the section `## {NOTES_HEADING}`. "
        f"Add that section at the end of the file if it is missing. Change nothing else.\n\n{line}\n"
    )
    if not (copy := run.folder / f"plan-{len(run.state.advice)}.md").exists():
        copy.write_bytes(old)  # no snapshot holds a plan that lies outside the workspace
    with run.saves.held_by("adviser"), run.borrowed():
        try:
            report = call_agent(run, agent_named(run.policy, run.policy.roles.scribe), prompt)
            new = path.read_bytes() if path.exists() else b""
        finally:
            _replace(path, old)
    run.raise_if_stopped()
    return new, report.cost


def _replace(path: Path, data: bytes) -> None:
    staged = path.with_name(f".{path.name}.mulligan")
    try:
        staged.write_bytes(data)
        if path.exists():
            shutil.copymode(path, staged)
        os.replace(staged, path)
    finally:
        staged.unlink(missing_ok=True)
