"""A check that ran on the old or the hollowed code may have built it. The person must not be left with that build.

An overlay puts back what a snapshot holds. This is for the rest, such as Cargo's `target` or a large `dist`.
"""

from pathlib import Path

from mulligan.core.verdict import Verdict
from mulligan.evidence.disk_changes import Search
from mulligan.judge import in_question
from mulligan.knowledge import build_folders
from mulligan.supervisor.reruns import run_selected
from mulligan.supervisor.run import Run

_SEARCH_SECONDS = 2.0


def build_again(run: Run, verdict: Verdict) -> None:
    """One test of each file is run, since a runner may build only what it needs."""
    other_code, run.other_code = run.other_code, {}
    if not (other_code and verdict.ran and _was_built(run, other_code, verdict.after)):
        return
    run.say("building the present code again")
    now = run.results(verdict)
    one_of_each_file = {now.files.get(test): test for test in sorted(now.tests_run)}
    with run.traceless_overlay({}):
        run_selected(run.checker, now.checks, in_question.these(one_of_each_file.values(), now))


def _was_built(run: Run, other_code: dict[str, float], snapshot: str) -> bool:
    manifest, since = run.workspace.manifest(snapshot), min(other_code.values())
    beside_the_code = {
        above / name for path in other_code for above in Path(path).parents for name in build_folders.OUTPUT
    }
    too_large = {Path(folder) for folder, note in manifest.notes.items() if note["left"] == "large"}
    search = Search(lambda when: when >= since, _SEARCH_SECONDS)
    written = (file for folder in beside_the_code | too_large for file in search.under(run.root / folder))
    return any(not manifest.entry(file.relative_to(run.root).as_posix()) for file in written) or search.was_cut_short
