"""What a person saves while a run goes on. A script stands in for their editor, at the moment that it must hit."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scripted import BUGGY, FIX, FIXED, wrong
from tests.support.tools import REPOSITORY

QUICK = "grep -q 'a + b' calc.py"
ONE_TRY = ["--max-attempts", 1]
ON_THE_OLD_CODE = "grep -q 'a - b' calc.py && [ -e ../agent-1/calls ]"


@pytest.fixture
def bench(bench):
    files = {"other.py": "OTHER = 1\n", "settings.yaml": "a: 1\n", ".gitignore": ".env\n"}
    bench.project.write(files).commit().write({".env": "REGION=north\n"})
    return bench


def saving(when, script, check=QUICK):
    """A check during which the person saves, once."""
    return f"if {when} && mkdir ../saved 2> /dev/null; then {script}; fi; {check}"


def brought_back(bench, run):
    (missing,) = run.missing
    assert missing["command"] in "".join(run.notes)
    assert bench.project.mulligan(*shlex.split(missing["command"])[1:]).returncode == 0


@pytest.mark.parametrize("path", ["other.py", "calc.py", "notes.md", "settings.yaml", ".env"])
def test_a_save_during_the_checks_outlasts_every_rollback_and_an_undo(bench, path):
    check = saving("grep -q 'a \\* b' calc.py", f"echo '# mine' >> {path}")
    tries = [f"sed -i 's/return a.*/return {guess}/' calc.py" for guess in ("a * b", "b - a", "a % b")]
    run = bench.run(*tries, check=check)
    assert (run.code, run.missing) == (3, []), run
    assert bench.project.read(path).endswith("# mine\n") and bench.project.read("calc.py").startswith(BUGGY)
    assert bench.project.mulligan("undo").returncode == 0 and bench.project.read(path).endswith("# mine\n")


def test_what_the_checks_wrote_goes_with_the_attempt(bench):
    run = bench.run(wrong("a * b"), check=f"grep return calc.py > result.txt; {QUICK}", flags=ONE_TRY)
    assert run.code == 3 and "a - b" in bench.project.read("result.txt"), run


def test_a_save_that_collides_with_the_rollback_is_named_and_in_a_patch(bench):
    check = saving("grep -q 'a \\* b' calc.py", "sed -i 's/a \\* b/a * b  # mine/' calc.py")
    run = bench.run(wrong("a * b"), check=check, flags=ONE_TRY)
    assert (run.code, bench.project.read("calc.py")) == (3, BUGGY), run
    (patch,) = Path(run.attempts[0]["patch"]).parent.glob("set-aside-*.patch")
    assert "# mine" in patch.read_text()
    brought_back(bench, run)
    assert "# mine" in bench.project.read("calc.py")


def test_a_save_to_a_file_that_is_laid_over_joins_the_agents_version_and_is_not_called_verified(bench):
    run = bench.run(FIX, check=saving(ON_THE_OLD_CODE, "echo '# mine' >> calc.py"))
    assert (run.code, run.missing, bench.project.read("calc.py")) == (0, [], FIXED + "# mine\n"), run
    assert "Saved after the checks had run, and so not verified: calc.py." in run.notes


def test_other_saves_during_a_probe_stay_or_come_back(bench):
    run = bench.run(
        FIX, check=saving(ON_THE_OLD_CODE, "echo mine | tee -a notes.md .env; echo 'b: 2' >> settings.yaml")
    )
    assert (run.code, bench.project.read("notes.md"), bench.project.read(".env")) == (
        0,
        "mine\n",
        "REGION=north\nmine\n",
    ), run
    brought_back(bench, run)
    assert bench.project.read("settings.yaml") == "a: 1\nb: 2\n"


def test_a_page_that_the_checks_generate_from_other_code_does_not_stay(bench):
    check = f"grep return calc.py > api.md; {QUICK}"
    assert bench.run(FIX, check=check).code == 0 and "a + b" in bench.project.read("api.md")


def test_a_save_that_a_later_attempt_wipes_is_given_back(bench):
    check = saving("grep -q 'a \\* b' calc.py", "echo 'MINE = 2' >> other.py")
    run = bench.run(wrong("a * b"), ["git checkout -q .", FIX], check=check)
    assert (run.code, bench.project.read("other.py")) == (0, "OTHER = 1\nMINE = 2\n"), run


def test_what_the_person_takes_back_themselves_is_not_given_back(bench):
    bench.project.write({"draft.md": "second thoughts\n"})
    run = bench.run(wrong("a * b"), FIX, check=saving("grep -q 'a \\* b' calc.py", "rm draft.md"))
    assert run.code == 0 and not (bench.project.root / "draft.md").exists(), run


def test_a_save_that_the_agent_wipes_later_in_the_same_call_comes_back(bench):
    store = '"$MULLIGAN_HOME"/workspaces/*/snapshots/git'
    until_it_is_seen = f"until git --git-dir {store} cat-file -e $(git hash-object other.py); do sleep 0.1; done"
    run = bench.run(["echo 'MINE = 2' >> other.py", until_it_is_seen, "git checkout -q .", FIX], check=QUICK)
    assert run.code == 0, run
    brought_back(bench, run)
    assert bench.project.read("other.py") == "OTHER = 1\nMINE = 2\n"


def test_a_save_during_a_review_comes_back(bench):
    run = bench.run(FIX, check=QUICK, flags=["--review", "echo mine > notes.md; echo '{\"unmet\": []}'"])
    brought_back(bench, run)
    assert bench.project.read("notes.md") == "mine\n"


def test_a_save_during_a_hidden_check_comes_back_without_that_checks_files(bench):
    hidden = "echo secret > test_held_back.py; " + saving(QUICK, "echo mine > notes.md; echo '# mine' >> other.py")
    run = bench.run(FIX, check=QUICK, flags=["--hidden", hidden])
    assert run.code == 0 and "held_back" not in str(run.missing), run
    assert bench.project.read("other.py") == "OTHER = 1\n# mine\n"
    brought_back(bench, run)
    assert bench.project.read("notes.md") == "mine\n" and not (bench.project.root / "test_held_back.py").exists()


def test_a_resolved_run_offers_the_attempt_that_it_rolled_back(bench):
    run = bench.run(wrong("a * b"), ["echo mine > notes.md", wrong("b - a")], FIX, check=QUICK)
    offered = {"what": "bring an attempt back (1, 2)", "command": f"mulligan restore {run.id} --attempt 2"}
    assert run.code == 0 and offered in run.options, run


def test_a_few_rounds_of_the_campaign_lose_nothing():
    campaign = [sys.executable, "-m", "benchmarks.own_work", "--rounds", "8", "--seed", "0", "--jobs", "1"]
    done = subprocess.run(campaign, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0 and " 8 rounds\n" in done.stdout and " kills\n" in done.stdout, (
        done.stdout + done.stderr
    )
