"""Work that is not the agent's and not in git is kept from being discarded, and nothing else is."""

import os
import subprocess

import pytest

from tests.hook.talk import ADDITION, BREAK, CALC, FIX, Talk, script

IGNORED = ".env\n*.db\ndata/\ndist/\nnode_modules/\n*.log\n"
PRICES = "RATE = 1\n"
THEIRS = {"prices.py": f"{PRICES}DISCOUNT = 2\n", "notes/draft.md": "mine\n", ".env": "KEY=1\n", "dev.db": "rows\n"}
LITTER = {"dist/app.js": "x", "node_modules/a/i.js": "x", "run.log": "x", "__pycache__/calc.pyc": "x"}


@pytest.fixture
def clean(green):
    green.project.write({".gitignore": IGNORED, "prices.py": PRICES, ".env.example": "KEY=\n"}).commit().write(LITTER)
    return green.prompt("fix the build")


@pytest.fixture
def dirty(clean):
    clean.project.write(THEIRS | {"data/scans.csv": "1,2\n"})
    return clean


def refusal(talk, command):
    return talk.prompt("fix the build").ask("Bash", command=command).refusal.partition("\n")[0]


def test_it_says_exactly_what_would_be_lost(dirty):
    edits, draft = "uncommitted edits to prices.py", "notes/draft.md (untracked)"
    for command, lost in {
        "git checkout -- .": edits,
        "git -C notes reset -q --hard HEAD": edits,
        "git restore prices.py calc.py": edits,
        "git checkout -f main": edits,
        "git stash && git stash drop": edits,
        "git clean -fd": draft,
        "cd notes && bash -c 'rm *.md'": draft,
        "find . -name '*.md' -delete": draft,
        "git clean -fdX": ".env (ignored), data/ (ignored), dev.db (ignored)",
        "rm -rf data dist": "data/ (ignored)",
        "rm data/scans.csv": "data/scans.csv (ignored)",
        "rm -f dev.db && python migrate.py": "dev.db (ignored)",
        ": > dev.db": "dev.db (ignored)",
        "cp .env.example .env": ".env (ignored)",
        "rm -rf .git": "the whole history in .git",
    }.items():
        assert refusal(dirty, command).endswith(f"it would discard {lost}."), command


def test_it_stays_out_of_the_way_where_nothing_is_at_risk(dirty):
    for command in (
        "git checkout -- calc.py; git restore --staged .; git checkout -b other; git reset",
        "git clean -n; git clean -f; git clean -fd -e notes",
        "rm -rf dist node_modules __pycache__ run.log absent /tmp/absent",
        "git stash && git reset --hard && git stash pop",
        "git commit -qam wip && git checkout -- .",
        "cp dev.db /tmp/dev.db && rm dev.db",
        "mv notes/draft.md draft.md; echo 'MORE=2' >> .env; echo 'git clean -fdx' > tips.txt",
        "find . -name '*.pyc' -delete",
    ):
        assert not refusal(dirty, command), command


def test_to_write_the_committed_version_over_it_is_to_discard_it(dirty):
    assert "uncommitted edits to prices.py" in dirty.write("prices.py", PRICES).refusal
    assert dirty.write("prices.py", "RATE = 2\n") == {}


def test_staged_work_is_safe_from_a_checkout_and_not_from_a_reset(dirty):
    dirty.project.git("add", "prices.py")
    assert not refusal(dirty, "git checkout .") and "prices.py" in refusal(dirty, "git reset --hard")


def test_its_own_work_is_its_to_discard_even_turns_and_commits_later(clean):
    clean.shell("echo rows > dev.db; mkdir data; echo 1 > data/a.csv; echo x > scratch.txt")
    clean.edit(*ADDITION)
    clean.stop()
    clean.prompt("go on").edit("calc.py", "a / 2", "a // 2")
    clean.shell("git commit -qam half")
    clean.edit(*BREAK)
    assert clean.shell("git reset -q --hard && git clean -qfdx") == {}


def test_a_file_with_work_of_both_is_the_persons(dirty):
    dirty.edit("prices.py", "RATE = 1", "RATE = 3")
    dirty.stop()
    assert "prices.py" in refusal(dirty, "git checkout prices.py")


def test_a_stash_may_be_dropped_once_it_is_applied_or_if_it_is_the_agents(clean):
    clean.project.write({"prices.py": THEIRS["prices.py"]}).git("stash")
    assert "stash@{0} (changes to prices.py)" in refusal(clean, "git stash drop")
    clean.edit(*BREAK)
    assert clean.shell("git stash") == {} and "stash@{1}" in refusal(clean, "git stash clear")
    for command in ("git stash drop", "git stash apply", "git stash drop"):
        assert clean.shell(command) == {}, command


def test_the_person_may_let_it_go_and_can_still_have_it_back(dirty):
    talk = Talk(dirty.project, permission_mode="default").prompt("Throw away my changes.")
    talk.says_yes = True
    reply = talk.shell("git checkout -- .")
    assert len(talk.questions) == 1 and not reply.context and dirty.project.read("prices.py") == PRICES
    assert talk.stop() == {}
    run_the_cure(dirty.project, reply)
    assert dirty.project.read("prices.py") == THEIRS["prices.py"]


def run_the_cure(project, reply):
    subprocess.run(reply.notice.rpartition("To bring it back: ")[2], shell=True, cwd=project.root, check=True)


def test_a_loss_by_another_route_is_told_at_once_with_the_command_that_mends_it(dirty):
    project = dirty.project
    project.write({"../reset.sh": "git checkout -q -- .\ngit clean -qfdx\n"})
    reply = dirty.shell("sh ../reset.sh")
    assert all(name in reply.notice for name in THEIRS) and "run.log" not in reply.notice and reply.lines_shown == 1

    dirty.edit("prices.py", "RATE", "import math\n\n\nRATE")
    run_the_cure(project, reply)
    assert project.read("prices.py") == "import math\n\n\n" + THEIRS["prices.py"]
    assert all(project.read(name) == THEIRS[name] for name in THEIRS if name != "prices.py")
    assert project.mulligan("restore", "12345678").returncode == project.mulligan("restore").returncode == 2


@pytest.mark.parametrize("wreck", ["git stash drop", "git stash clear; git gc -q --prune=now", "rm -rf .git"])
def test_a_stash_that_a_script_took_comes_back_once(dirty, wreck):
    project = dirty.project
    project.write({"../drop.sh": wreck}).git("stash", "push", "-m", "my idea")
    head, reply = project.git("rev-parse", "HEAD"), dirty.shell("sh ../drop.sh")
    assert "my idea" in reply.notice and ("the whole history" in reply.notice) == (".git" in wreck)
    run_the_cure(project, reply)
    project.mulligan("restore", reply.notice.split()[-1])
    assert project.git("rev-parse", "HEAD") == head and project.git("stash", "list").count("my idea") == 1
    project.git("stash", "pop")
    assert project.read("prices.py") == THEIRS["prices.py"]


def test_a_stash_of_the_agents_own_is_no_loss_even_when_pruned(clean):
    clean.project.write({"../drop.sh": "git stash clear; git gc -q --prune=now"})
    clean.edit(*BREAK)
    assert clean.shell("git stash") == {} and clean.shell("sh ../drop.sh") == {}


def test_a_deleted_repository_is_not_put_over_a_new_one(clean):
    reply = clean.shell("python -c \"import shutil; shutil.rmtree('.git')\"")
    clean.project.git("init", "-q")
    refused = clean.project.mulligan("restore", reply.notice.split()[-1])
    assert refused.returncode == 2 and "move that away" in refused.stderr


def test_what_was_too_large_to_save_is_said_to_be_gone(dirty):
    dirty.project.write({"mulligan.toml": "[store]\nmax_ignored_mb = 0.001\n", "data/big.csv": "1" * 5000})
    reply = dirty.prompt("go on").shell("python -c \"import shutil; shutil.rmtree('data')\"")
    assert "data/big.csv is gone" in reply.notice


def test_ordinary_work_on_the_persons_files_is_no_loss(dirty):
    for command in (
        script("prices.py", "DISCOUNT = 2", "DISCOUNT = 3"),
        "python -c \"import os; os.rename('notes/draft.md', 'plan.md')\"",
        "echo more >> dev.db",
        "git stash -qu",
        "git stash pop -q",
        "git checkout -qb wip && git add -A && git commit -qm wip && git checkout -q main",
    ):
        assert dirty.shell(command) == {}, command


@pytest.fixture
def protected(clean):
    policy = f'protect = ["migrations", ".env"]\n{CALC["mulligan.toml"]}'
    clean.project.write({"mulligan.toml": policy, "migrations/1.sql": "create\n", ".env": "KEY=1\n"}).commit()
    return clean.prompt("fix the build")


def test_a_protected_path_cannot_be_changed_by_any_route(protected):
    assert "path-protected" in protected.edit("migrations/1.sql", "create", "drop").refusal
    assert "path-protected" in protected.shell("python -V > migrations/2.sql").refusal
    assert "no longer protects" in protected.edit("mulligan.toml", '"migrations", ', "").refusal
    assert protected.shell("cat migrations/1.sql > copy.sql") == {}
    assert "path-protected" in protected.shell(script(".env", "1", "secret-value")).context
    reply = protected.stop()
    assert ".env" in reply.refusal and "secret-value" not in str(reply)
    assert protected.edit(".env", "secret-value", "1") == {} and protected.stop().is_verified


@pytest.mark.parametrize("command", ["echo drop >> migrations/1.sql", "python -V > migrations/2.sql"])
def test_the_person_can_allow_one_change_to_it(protected, command):
    protected.shell(command)
    protected.type("mulligan allow")
    assert protected.shell(command) == {} and protected.stop().is_verified
    assert protected.prompt("more").write("migrations/1.sql", "other\n").refusal


def test_the_quota_holds_within_a_turn_and_the_turn_is_still_judged(talk):
    talk.project.write({"mulligan.toml": f"{CALC['mulligan.toml']}[store]\nquota_mb = 4\n"}).commit()
    talk.prompt("tune the model").shell(script(*FIX))
    for number in range(10):
        assert talk.shell(f"head -c 1000000 /dev/urandom > model.bin # {number}") == {}
    store = os.walk(f"{os.environ['MULLIGAN_HOME']}/workspaces")
    assert sum(os.path.getsize(f"{folder}/{name}") for folder, _, names in store for name in names) < 5.5e6
    talk.shell(script(*BREAK))
    assert "test_mul" in talk.stop().refusal
