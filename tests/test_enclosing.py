"""A process finds the run that it is inside by its ancestors, whatever is left of its environment."""

import json
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mulligan import process

ASK = "import json, sys; import mulligan.enclosing as e; {}; print(json.dumps([e.enclosing_run(), e.state_home()]))"


def asking(*variables, first="pass"):
    return shlex.join(["env", "-i", "HOME=/nowhere", *variables, sys.executable, "-c", ASK.format(first)])


def answers(folder, *lines, run=None):
    done = process.run("\n".join(lines), folder, notes=run and run / "processes", timeout=200)
    return list(map(json.loads, done.output.splitlines()))


def test_parallel_runs_are_each_found_and_a_person_in_the_same_folder_is_in_none(tmp_path):
    first, second = f"{tmp_path}/my state/runs/too", f"{tmp_path}/other"

    def agent(id, home):
        lines = (f"touch {id}", asking(), "until [ -e end ]; do sleep 0.05; done")
        return answers(tmp_path, *lines, run=Path(home, "runs", id))

    with ThreadPoolExecutor(2) as pool:
        agents = pool.map(agent, "ab", (first, second))
        both_run = "until [ -e a ] && [ -e b ]; do sleep 0.05; done"
        person = answers(tmp_path, both_run, asking(), asking(f"MULLIGAN_HOME={second}"), "touch end")
    assert list(agents) == [[[["a", first], first]], [[["b", second], second]]]
    assert person == [[None, "/nowhere/.local/state/mulligan"], [None, second]]


def test_another_state_folder_leaves_the_run_and_another_name_for_its_own_does_not(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    asks = [asking(f"MULLIGAN_HOME={tmp_path}/{name}") for name in ("scratch", "link")]
    found = answers(tmp_path, *asks, asking("MULLIGAN_RUN=a"), run=tmp_path / "runs/a")
    assert [run for run, _ in found] == [None, ["a", str(tmp_path)], ["a", str(tmp_path)]]


@pytest.mark.parametrize("in_a_run", [True, False])
def test_without_proc_psutil_is_asked_only_where_the_path_tells_of_a_run(tmp_path, in_a_run):
    path = f"PATH={os.defpath}:{tmp_path}/runs/a/bin" if in_a_run else f"PATH={os.defpath}"
    first = "e._PROC = '/none'" + ("" if in_a_run else "; sys.modules['psutil'] = None")
    [(run, _)] = answers(tmp_path, asking(path, first=first), run=tmp_path / "runs/a" if in_a_run else None)
    assert run == (["a", str(tmp_path)] if in_a_run else None)
