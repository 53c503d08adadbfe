"""`show`, `diff` and the text for a pull request."""

import subprocess

from tests.support.project import Project
from tests.support.scripted import BUGGY, CALC, FIX, FIXED, SKIP, TESTS, Bench, wrong
from tests.support.tools import BIN

QUICK = "grep -q 'a + b' calc.py"


def apply_the_diff(project, to):
    patch = subprocess.run([BIN / "mulligan", "diff"], cwd=project.root, capture_output=True, check=True).stdout
    subprocess.run(["git", "apply"], input=patch, cwd=to, check=True)


def test_the_diff_is_the_runs_change_alone_and_git_applies_it(bench):
    project = bench.project.write({"old.txt": "old\n", "guide.md": "guide\n", ".gitignore": ".env\n"}).commit()
    project.write({"guide.md": "guide\nmine\n", "draft.md": "mine\n"})
    work = FIX | {"old.txt": None, "logo é.bin": b"\0\xff", ".env": "KEY=1\n", "latin.txt": b"caf\xe9\r\n"}
    check = f"date +%N > stamp.txt; echo typed >> notes.md; {QUICK}"
    assert bench.run([work, "chmod +x calc.py; echo 1 > stamp.txt"], check=check).code == 0
    project.write({"later.md": "mine\n"})
    clone = bench.outside / "clone"
    project.git("clone", "-q", ".", str(clone))
    apply_the_diff(project, clone)
    changed = Project(clone).git("-c", "core.quotePath=false", "status", "--porcelain").splitlines()
    assert [line.split(maxsplit=1)[1] for line in changed] == ["calc.py", "old.txt", "latin.txt", '"logo é.bin"']
    assert (clone / "latin.txt").read_bytes() == b"caf\xe9\r\n" and (clone / "calc.py").stat().st_mode & 0o100


def test_the_diff_of_a_run_in_a_subfolder_applies_there(project):
    project.write({f"app/{path}": text for path, text in CALC.items()}).commit()
    bench = Bench(Project(project.root / "app"))
    bench.outside = project.root.parent
    assert bench.run(FIX, check=QUICK).code == 0
    assert bench.project.mulligan("undo").returncode == 0 and bench.project.read("calc.py") == BUGGY
    apply_the_diff(bench.project, bench.project.root)
    assert bench.project.read("calc.py") == FIXED


def test_a_run_that_was_rolled_back_has_an_empty_diff_and_says_so(bench):
    bench.run(wrong("a * b"), check=QUICK, flags=["--max-attempts", 1])
    done = bench.project.mulligan("diff")
    assert (done.returncode, done.stdout) == (0, "") and "left no change" in done.stderr
    assert bench.project.mulligan("report", "--format", "pr").stdout.startswith("**Not verified.**")


def test_show_leads_with_the_outcome_the_change_and_the_evidence(bench):
    bench.run(SKIP, FIX)
    shown = bench.project.mulligan("show").stdout
    places = [shown.index(part) for part in ("resolved: checks pass", "calc.py  +1 -1", "red to green", "Attempt 1")]
    assert places == sorted(places) and "Health receipts" not in shown


def test_show_gives_the_receipts_when_one_is_bad(bench):
    bench.project.write({"mulligan.toml": '[[channels]]\nkind = "command"\ncmd = "exit 1"\n'}).commit()
    bench.run(FIX, check=QUICK)
    assert "channel  FAILED" in bench.project.mulligan("show").stdout


def test_the_text_for_a_pull_request_is_short_and_tells_a_reviewer_what_was_approved(bench):
    new_rule = {"calc.py": FIXED.replace("n * 2", "n * 3"), "test_calc.py": TESTS.replace("(4), 8", "(4), 12")}
    run = bench.run(SKIP, [new_rule, "echo 'All done, @boss'"], task="fix add, triple double; ask @everyone")
    assert "Waits for approval" in bench.project.mulligan("report", "--format", "pr").stdout
    assert bench.project.mulligan("approve").returncode == 0
    text = bench.project.mulligan("report", "--format", "pr").stdout
    for part in (
        "triple double",
        "2 files, +3 -3",
        "`python -m unittest`: 2 passed",
        "Approved",
        "test-skipped",
        run.id,
    ):
        assert part in text
    for part in ("Not verified", "@everyone", "All done", str(bench.outside), "mulligan undo"):
        assert part not in text
    assert len(text.splitlines()) < 35
