"""Gathers a run's record from the journal and the snapshots, making do with whatever of them is left."""

import os
from contextlib import suppress
from pathlib import Path

from mulligan.core.errors import MulliganError
from mulligan.core.state import Attempt, State
from mulligan.core.text import clip
from mulligan.enclosing import enclosing_run
from mulligan.journal.runs import Journal
from mulligan.redact import protect_dotenv
from mulligan.report import hidden
from mulligan.report.diffs import Diff, read_patch
from mulligan.report.files import patch_file, prompt_key
from mulligan.report.leaks import recall_leaks
from mulligan.report.record import RunRecord
from mulligan.report.safe import safe
from mulligan.runs.start import by_hand, home
from mulligan.supervisor.secrets import protect_local_secrets
from mulligan.workspace.outputs import outputs_under
from mulligan.workspace.workspace import Workspace

_LONGEST_PROMPT = 40_000
_LARGEST_PATCH = 64 << 20


def gather(state: State) -> RunRecord:
    workspace = _workspace(state)
    learn_secrets(state, workspace)
    with Journal(home()) as journal:
        steps = journal.entries(state.id)
        given = {attempt.number: journal.get(state.id, prompt_key(attempt.number)) for attempt in state.attempts}
    prompts = {n: clip(safe(text.decode(errors="replace")), _LONGEST_PROMPT) for n, text in given.items() if text}
    diffs = {attempt.number: diff for attempt in state.attempts if (diff := _diff_of(attempt, state, workspace))}
    whole = all(attempt.number in diffs for attempt in state.attempts if attempt.saved)
    if _agent_could_read(state):
        state = hidden.withheld_from(state)
        steps = [step._replace(event=hidden.withheld_from_event(step.event)) for step in steps]
    return RunRecord(state, home(), steps, prompts, diffs, _change(state, workspace) if whole else None, by_hand(state))


def fit_to_print(state: State) -> State:
    return hidden.withheld_from(state) if _agent_could_read(state) else state


def _agent_could_read(state: State) -> bool:
    """What this process prints of a run with hidden checks: the agent started it, or it writes into the workspace."""
    if not state.spec.hidden:
        return False
    with suppress(MulliganError):
        return bool(enclosing_run() or outputs_under(state.spec.workspace))
    return True


def learn_secrets(state: State, workspace: Workspace | None = None) -> None:
    """A `.env` that an attempt wrote may have been rolled back since, so the snapshots are read too."""
    with suppress(OSError):
        protect_local_secrets(Path(state.spec.workspace), state.spec.policy)
    for attempt in state.attempts:
        recall_leaks(patch_file(home(), state.id, attempt.number))
    for snapshot in {state.origin, *(attempt.saved for attempt in state.attempts)} - {""}:
        with suppress(MulliganError):
            for text in workspace.dotenv_files(snapshot).values() if workspace else ():
                protect_dotenv(text)


def _workspace(state: State) -> Workspace | None:
    """A worktree is removed once its branch is made, and its snapshots stay."""
    workspace = Workspace(Path(state.spec.workspace), home(), state.spec.policy.store, checked=False)
    return workspace if os.path.exists(workspace.folder) else None


def _diff_of(attempt: Attempt, state: State, workspace: Workspace | None) -> Diff | None:
    if attempt.saved and attempt.saved == attempt.before:
        return read_patch(b"", "What it changed")
    saved = patch_file(home(), state.id, attempt.number)
    # Snapshots can outlast a pruned patch, but then nothing says which of their values were secret.
    if not (attempt.saved and os.path.exists(saved)):
        return None
    flagged = frozenset(finding.path for finding in attempt.findings)
    if workspace and attempt.before:
        with suppress(MulliganError):
            return read_patch(workspace.patch(attempt.before, attempt.saved), "What it changed", flagged)
    with suppress(OSError), saved.open("rb") as file:
        return read_patch(file.read(_LARGEST_PATCH), "What it left, against the last verified state", flagged)
    return None


def _change(state: State, workspace: Workspace | None) -> Diff | None:
    question = state.gate.question if state.gate else ""
    if question == "approval" and state.baseline:
        old, caption = state.unquestioned or state.baseline.after, "The change to approve"
    elif question == "sign-off" or state.status == "resolved":
        old, caption = state.origin, "The whole change"
    else:
        return None
    if workspace and state.latest:
        flagged = frozenset(finding.path for finding in state.latest.findings)
        with suppress(MulliganError):
            return read_patch(workspace.patch(old, state.latest.snapshot), caption, flagged)
    return None
