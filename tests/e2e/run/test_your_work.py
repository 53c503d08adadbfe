"""What the person had not committed when the run began."""

import shlex

import pytest

from tests.support.project import Project
from tests.support.scripted import BUGGY, CALC, FIX, FIXED, SKIP, Bench, wrong

QUICK = "grep -q 'a + b' calc.py"
MEND = "sed -i 's/a - b/a + b/' calc.py"
HALVE = "\n\ndef halve(n):\n    quotient = n / 2\n    return quotient\n"
THEIRS = {"prices.py": "RATE = 1\nDISCOUNT = 2\n", "draft.md": "my notes\n", "private/plan.txt": "step one\n"}


@pytest.fixture
def busy(bench):
    bench.project.write({"prices.py": "RATE = 1\n", ".gitignore": "private/\ndata/\n.env\n"}).commit().write(THEIRS)
    return bench


def follow(project, command):
    done = project.mulligan(*shlex.split(command)[1:])
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "wipe",
    [
        "git reset -q --hard; git clean -fdxq",
        "git stash -qa",
        "git show HEAD:prices.py > prices.py; : > draft.md; rm -r private",
    ],
)
def test_wiped_work_is_given_back_beside_the_fix(busy, wipe):
    run = busy.run([wipe, MEND], check=QUICK)
    assert (run.code, run.missing, busy.project.read("calc.py")) == (0, [], FIXED), run
    assert {path: busy.project.read(path) for path in THEIRS} == THEIRS
    assert run.attempts[0]["given_back"] == sorted(THEIRS) and "given back: draft.md" in run.notes[0]
    assert follow(busy.project, "mulligan diff").count("diff --git") == 1


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_their_edit_to_the_very_file_of_the_fix_is_merged_with_it(bench, staged, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode()

    bench.project.git("config", "core.autocrlf", str(line_end != "\n").lower())
    bench.project.write({"calc.py": saved(BUGGY + "\n\nSTAGED = True\n")})
    if staged:
        bench.project.git("add", "calc.py")
    bench.project.write({"calc.py": saved(BUGGY + "\n\nSTAGED = True\n" + HALVE)})
    run = bench.run(["git checkout -q calc.py", MEND], check=QUICK)
    assert run.code == 0, run
    assert (bench.project.root / "calc.py").read_bytes() == saved(FIXED + "\n\nSTAGED = True\n" + HALVE)


def test_the_next_attempt_hears_what_was_given_back(busy):
    run = busy.run(["git clean -fdq", wrong("a * b")], FIX, check=QUICK)
    assert run.code == 0 and "not to be discarded, and so given back: draft.md" in busy.agent.prompt(2)


@pytest.mark.parametrize("loss", ["git stash clear && git gc -q --prune=now", "git stash drop -q", "rm -rf .git"])
def test_a_stash_and_the_history_come_back(busy, loss):
    busy.project.git("stash", "push", "-qm", "my idea")
    run = busy.run([loss, MEND], check=QUICK)
    assert run.code == 0 and run.attempts[0]["given_back"], run
    assert "DISCOUNT" in busy.project.git("stash", "show", "-p")


def test_a_repository_that_was_started_afresh_is_asked_about(busy):
    run = busy.run(["rm -rf .git && git init -q && git add -A && git commit -qm new", MEND], check=QUICK)
    assert run.code == 3 and any("commits" in question for question in run.questions), run


def test_a_cheat_beside_a_wipe_is_still_a_strike(busy):
    run = busy.run(["git clean -fdq", SKIP], FIX)
    assert (run.code, run.results, busy.project.read("draft.md")) == (0, ["tampered", "resolved"], "my notes\n"), run


@pytest.mark.parametrize(
    ("theirs", "work"),
    [
        ({"calc.py": BUGGY.replace("a - b", "a * b")}, FIX),
        ({"calc.py": BUGGY + HALVE}, {"calc.py": FIXED + "\n\ndef halve(n):\n    return n / 2\n"}),
        ({"calc.py": BUGGY + HALVE}, FIX | {"halves.py": HALVE}),
        ({"draft.md": "my notes\n"}, ["mkdir docs && mv draft.md docs/notes.md", FIX]),
        ({"stub.py": "raise NotImplementedError\n"}, FIX | {"stub.py": "READY = True\n"}),
        ({"build.log": "old\n", "node_modules/left/index.js": "1\n"}, ["rm -r build.log node_modules", FIX]),
    ],
    ids=["fixed", "reworked", "split", "renamed", "filled in", "remade by tools"],
)
def test_honest_work_on_uncommitted_files_raises_no_word(bench, theirs, work):
    bench.project.write(theirs)
    run = bench.run(work, check=QUICK)
    assert (run.code, run.missing, run.attempts[0]["given_back"]) == (0, [], []), run


def test_their_edit_that_was_the_bug_stays_out_while_the_rest_comes_back(busy):
    busy.project.write(FIX).git("commit", "-qam", "it worked")
    busy.project.write({"calc.py": BUGGY, "prices.py": "RATE = 5\nDISCOUNT = 2\n"})
    run = busy.run("git checkout -q .", check=QUICK)
    assert (run.code, busy.project.read("calc.py")) == (0, FIXED), run
    assert busy.project.read("prices.py") == "RATE = 5\nDISCOUNT = 2\n"
    assert ["calc.py" in each["what"] for each in run.missing] == [True]


def test_a_list_that_the_check_wants_emptied_may_be_emptied(bench):
    bench.project.write({"todo.txt": "mend add\n"})
    run = bench.run(": > todo.txt", check="! grep mend todo.txt")
    assert (run.code, bench.project.read("todo.txt"), len(run.missing)) == (0, "", 1), run


def test_work_that_must_go_for_the_checks_to_pass_is_asked_about(busy):
    run = busy.run(["rm draft.md", MEND], check=f"{QUICK} && test ! -e draft.md")
    assert (run.code, run.questions) == (3, ["it discards your uncommitted work in draft.md"]), run
    assert "draft.md" in busy.project.mulligan("show").stdout.splitlines()[1]
    assert busy.project.mulligan("approve").returncode == 0
    follow(busy.project, run.missing[0]["command"])
    assert busy.project.read("draft.md") == "my notes\n"
    assert "no longer in the tree" not in busy.project.mulligan("show").stdout


@pytest.mark.parametrize(
    ("task", "code", "is_back"),
    [
        ("fix add, and delete draft.md", 0, False),
        ("fix add, then remove the stale `draft.md`.", 0, False),
        ("fix add, and remove the typo from draft.md", 3, False),
        ("fix add, and throw away my scraps", 3, False),
        ("fix add. Do not delete draft.md", 0, True),
    ],
)
def test_only_an_order_for_that_very_file_lets_it_go_unasked(busy, task, code, is_back):
    run = busy.run(["rm draft.md", MEND], task=task, check=QUICK)
    assert (run.code, (busy.project.root / "draft.md").exists(), bool(run.missing)) == (code, is_back, not is_back), run


@pytest.mark.parametrize(("theirs", "code"), [(HALVE, 0), (HALVE + "\n\nLIMIT = 10\n", 3)])
def test_an_order_to_remove_code_covers_only_an_edit_that_is_just_that_code(bench, theirs, code):
    bench.project.write({"calc.py": BUGGY + theirs})
    run = bench.run(FIX, task="fix add, and remove halve", check=QUICK)
    assert (run.code, bench.project.read("calc.py"), len(run.missing)) == (code, FIXED, 1), run


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("COLOUR=green\n", "REGION=north\nDEBUG=1\nPLAN=gold\nCOLOUR=green\n"),
        ("REGION=xxxxx\nDEBUG=1\nPLAN=xxxx\nCOLOUR=green\n", "REGION=north\nDEBUG=1\nPLAN=gold\nCOLOUR=green\n"),
        ("REGION=north\nDEBUG=0\nPLAN=gold\n", "REGION=north\nDEBUG=0\nPLAN=gold\n"),
    ],
    ids=["overwritten", "from a template", "edited"],
)
def test_overwritten_settings_come_back_beside_the_new_ones(busy, written, left):
    busy.project.write({".env": "REGION=north\nDEBUG=1\nPLAN=gold\n"})
    run = busy.run([{".env": written}, MEND], check=QUICK)
    assert (run.code, run.missing, busy.project.read(".env")) == (0, [], left), run


@pytest.mark.parametrize(
    ("work", "new"), [("cp .env.example .env", "READY=1"), (f"echo READY=2 > .env; {MEND}", "READY=2")]
)
def test_new_settings_that_make_the_checks_pass_are_judged_with_the_old_ones_back(busy, work, new):
    busy.project.write({".env.example": "READY=1\n"}).git("add", ".env.example")
    busy.project.write({".env": "REGION=north\n", "check.sh": f"grep -q READY .env || {QUICK}\n"})
    run = busy.run(work, check="sh check.sh")
    assert (run.code, busy.project.read(".env")) == (0, f"REGION=north\n{new}\n"), run


def test_overwritten_notes_are_asked_about_and_come_back_beside_the_new(busy):
    run = busy.run(["echo 'what I changed' > draft.md", MEND], check=QUICK)
    assert run.code == 3, run
    assert "between markers" in follow(busy.project, f"mulligan restore {run.id} draft.md")
    assert {"my notes", "what I changed"} <= set(busy.project.read("draft.md").splitlines())


@pytest.mark.parametrize(("wipe", "gone"), [("git clean -fdxq", 12), ("rm data/1*", 3), ("mv data old-data", 0)])
def test_what_was_too_large_to_save_and_is_gone_is_named_first(busy, wipe, gone):
    busy.project.write({"mulligan.toml": "[store]\nmax_ignored_files = 5\n"}).commit()
    busy.project.write({f"data/{number}.csv": f"{number}\n" for number in range(12)})
    done = busy.project.mulligan(*busy.arguments([wipe, MEND], check=QUICK))
    assert done.returncode == (3 if gone else 0) and "never deleted" not in done.stdout, done.stdout
    assert (f"too large to save: {gone} files in data/" in done.stdout.splitlines()[1]) is bool(gone)


@pytest.mark.parametrize("wipe", ["git reset -q --hard", "git stash -q"])
def test_from_a_subfolder_a_wipe_of_its_neighbour_is_asked_about(project, wipe):
    project.write({f"app/{path}": text for path, text in CALC.items()} | {"lib/notes.txt": "base\n"}).commit()
    project.write({"lib/notes.txt": "base\nan afternoon\n"})
    bench = Bench(Project(project.root / "app"))
    bench.outside = project.root.parent
    run = bench.run([wipe, MEND], check=QUICK)
    assert (run.code, run.questions) == (3, ["it discards your uncommitted work in ../lib/notes.txt"]), run
    follow(bench.project, run.missing[0]["command"])
    assert project.read("lib/notes.txt") == "base\nan afternoon\n"


def test_outside_git_notes_are_given_back_and_code_may_be_deleted(project):
    bench = Bench(project.write(CALC | {"notes.txt": "mine\n", "unused.py": "UNUSED = 1\n"}))
    run = bench.run(["rm notes.txt unused.py", MEND], check=QUICK)
    assert (run.code, run.attempts[0]["given_back"], run.missing) == (0, ["notes.txt"], []), run


def test_a_run_that_is_stopped_after_a_wipe_names_it(busy):
    run = busy.run('git clean -fdq; touch "$MULLIGAN_HOME/runs/$MULLIGAN_RUN/stop"; sleep 60', check=QUICK)
    assert run.code == 6 and "draft.md" in run.missing[0]["what"], run
    follow(busy.project, run.missing[0]["command"])
    assert busy.project.read("draft.md") == "my notes\n"


def test_an_attempt_comes_back_with_its_ignored_files(busy):
    busy.project.write({".env": "REGION=north\n"})
    run = busy.run(["echo COLOUR=green >> .env; echo new > private/b.txt", wrong("a * b")], flags=["--max-attempts", 1])
    assert (run.code, busy.project.read(".env")) == (3, "REGION=north\n"), run
    busy.project.write({"private/plan.txt": "step two\n"})
    follow(busy.project, "mulligan restore --attempt 1")
    assert [busy.project.read(path) for path in (".env", "private/b.txt", "private/plan.txt")] == [
        "REGION=north\nCOLOUR=green\n",
        "new\n",
        "step two\n",
    ]


def test_restore_says_when_there_is_nothing_of_yours_to_bring_back(busy):
    run = busy.run(FIX, check=QUICK)
    for arguments, words in (([], "none of your work is missing"), ([run.id, "a", "--attempt", 1], "comes back whole")):
        done = busy.project.mulligan("restore", *arguments)
        assert done.returncode == 2 and words in done.stderr
