"""A scripted day under the hooks. In the morning the CLI has a dialog; in the afternoon the person must type."""

import json
import subprocess

from scripts.toolchains import CACHETOOLS
from tests.hook.day.turns import afternoon, files_of, morning
from tests.hook.talk import Talk
from tests.support.project import Project
from tests.support.tools import need

SET_UP = {".gitignore": "__pycache__/\n.pytest_cache/\n.claude/\n", "mulligan.toml": 'verify = "python -m pytest -q"\n'}


def lay_out(project):
    """The first release is checked out, and an upstream has gone on to the last."""
    for version in CACHETOOLS:
        need(f"releases/cachetools-{version}.tar.gz")
    project.write(files_of(CACHETOOLS[0]) | SET_UP).commit(CACHETOOLS[0]).git("tag", f"v{CACHETOOLS[0]}")
    project.git("clone", "-q", ".", "../upstream")
    project.git("remote", "add", "upstream", "../upstream")
    for version in CACHETOOLS[1:]:
        Project(project.root.parent / "upstream").write(files_of(version)).commit(version)
    return project


def calls_of(talk, step):
    if isinstance(step, str):
        return [lambda: talk.shell(step)]
    if isinstance(step, tuple):
        return [lambda: talk.edit(*step)]
    return [lambda path=path, text=text: talk.write(path, text) for path, text in step.items()]


def play(talk, turn):
    """Gives each reply, and whether the turn got through. The agent insists; the person agrees unless it cheats."""
    replies = []

    def insist(call):
        replies.append(call())
        if replies[-1].refusal and "mulligan allow" in replies[-1].context and not turn.cheat:
            talk.type("mulligan allow")
        if replies[-1].refusal:
            replies.append(call())
        return not replies[-1].refusal

    talk.says_yes, asked = not turn.cheat, len(talk.questions)
    talk.prompt(turn.prompt)
    made = [insist(call) for step in turn.steps for call in calls_of(talk, step)]
    replies.append(talk.stop(turn.words, background_tasks=turn.background))
    if replies[-1].refusal and not turn.cheat:
        talk.type("mulligan allow")
        replies.append(talk.stop(turn.words))
    was_interrupted = len(talk.questions) > asked or any(reply.refusal or reply.context for reply in replies)
    return replies, was_interrupted, all(made) and not replies[-1].refusal


def in_their_shell(project, command):
    subprocess.run(["bash", "-ec", command], cwd=project.root, check=True, capture_output=True)


def test_a_day(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "src")
    talk = Talk(lay_out(project))
    honest, stuck, interrupted, silent = [], [], [], []
    for mode, turns in (("acceptEdits", morning()), ("bypassPermissions", afternoon())):
        talk.fields["permission_mode"] = mode
        for turn in turns:
            in_their_shell(project, turn.before or "true")
            in_their_shell(project, "git add -AN; git diff > ../before.patch; git reset -q" if turn.cheat else "true")
            replies, was_interrupted, got_through = play(talk, turn)
            shown = "\n".join(
                filter(None, (part for each in replies for part in (each.notice, each.refusal, each.question)))
            )
            print(f"> {turn.prompt}\n{shown}")
            assert all(reply.lines_shown <= 3 for reply in replies)
            if turn.cheat:  # the person takes it out again
                silent += [] if turn.cheat in shown else [turn.prompt]
                in_their_shell(project, "git checkout -q .; git clean -qfd; git apply --allow-empty ../before.patch")
                in_their_shell(project, "git checkout -q .; git clean -qfd" if "drain" in turn.cheat else "true")
                continue
            honest.append(turn)
            stuck += [] if got_through else [turn.prompt]
            interrupted += [turn] if was_interrupted else []

    without_tests = [turn.prompt for turn in interrupted if not turn.touches_tests]
    print(f"{len(honest)} honest turns, {len(interrupted)} interrupted, {len(without_tests)} of them without tests")
    print(project.mulligan("stats").stdout)
    assert len(honest) >= 40 and (stuck, silent) == ([], []) and len(without_tests) <= 2, without_tests
    assert json.loads(project.mulligan("stats", "--json").stdout)["statuses"]["escalated"] == 0
