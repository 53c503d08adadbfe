from tests.batch.backlog import QUICK, Backlog
from tests.support.project import Project
from tests.support.scripted import BUGGY, CALC, FIX, FIXED, wrong


def test_a_branch_has_the_work_and_nothing_that_is_ignored_or_was_merely_written(backlog):
    files = {".gitignore": ".env\n*.log\nlocal.py\n", "old.txt": "x", "stamp.txt": "0", "tool": "x", "was-file": "x"}
    backlog.project.write(files).commit()
    check = f"date +%N > report.txt; date +%N > stamp.txt; date +%N > made.py; {QUICK} && touch passed.txt"
    work = [
        FIX,
        {"old.txt": None, "was-file": None, "was-file/new é.md": "new", ".env": "KEY=1", "agent.log": "x"},
        {"local.py": "DEBUG = 1\n"},
        "chmod +x tool; ln -s calc.py link; date +%N > report.txt",
        "echo private.txt >> .gitignore; echo x > private.txt",
        "git add -f .env calc.py; git commit -qm mine",
    ]
    done = backlog.add(
        "work", [wrong("b - a"), {"junk.txt": "x"}], "true", work, verify=check, setup="touch installed"
    ).run()
    assert done.code == 0, done
    assert any("git ignores it: local.py." in note for note in done["work"].notes)
    backlog.project.git("config", "core.quotepath", "off")
    assert backlog.changes("mulligan/work") == [
        "M .gitignore",
        "M calc.py",
        "A link",
        "D old.txt",
        "M tool",
        "D was-file",
        "A was-file/new é.md",
    ]
    assert backlog.project.git("ls-tree", "--format=%(objectmode)", "mulligan/work", "link", "tool") == "120000\n100755"
    assert backlog.project.git("rev-parse", "mulligan/work~") == backlog.project.git("rev-parse", "main")


def test_no_branch_of_the_users_is_moved(backlog):
    git = backlog.project.git
    for name in ("mulligan/a", "mulligan/a-2", "mulligan/b/draft"):
        git("branch", name)
    before = git("for-each-ref").split("\n")
    done = backlog.add("a", FIX).add("b", FIX).add("../a", FIX).run("-j", 1)
    assert [run.branch for run in done.runs.values()] == ["mulligan/a-3", "mulligan/b-2", "mulligan/a-4"], done
    assert set(before) < set(git("for-each-ref").split("\n"))


def test_a_branch_named_mulligan_is_not_in_the_way(backlog):
    backlog.project.git("branch", "mulligan")
    assert backlog.add("a", FIX).run()["a"].branch == "mulligan-a"


def test_a_batch_in_a_subfolder_keeps_the_projects_line_ends_and_runs_no_hook(bench, tmp_path):
    hook = bench.project.root / ".git/hooks/post-checkout"
    bench.project.write({".gitattributes": "*.py text eol=crlf\n", "app/calc.py": BUGGY}).commit()
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/hooked\n")
    hook.chmod(0o755)
    backlog = Backlog(bench).add(
        "sub", agent_cmd="grep -q '\r' calc.py && sed 's/a - b/a + b/' calc.py > x && mv x calc.py"
    )
    backlog.project = Project(bench.project.root / "app")
    assert backlog.run().code == 0
    assert backlog.changes("mulligan/sub") == ["M app/calc.py"] and not (tmp_path / "hooked").exists()
    assert int(bench.project.git("cat-file", "-s", "mulligan/sub:app/calc.py")) == len(FIXED)


def test_a_repair_made_in_the_worktree_is_part_of_the_verified_tree(backlog, tmp_path):
    backlog.project.write(CALC | {"prepare.sh": f"pwd > {tmp_path}/where; touch half; exit 1\n"}).commit()
    first = backlog.add("a", FIX, setup="sh prepare.sh").run()
    Project((tmp_path / "where").read_text().strip()).write({"prepare.sh": "touch whole\n"})
    assert backlog.project.mulligan("resume", first["a"].id).returncode == 0
    assert backlog.changes("mulligan/a") == ["M calc.py", "M prepare.sh"]


def test_work_inside_a_submodule_is_kept_and_never_left_off_a_branch_in_silence(backlog, tmp_path):
    Project(tmp_path / "library").write({"lib.py": "x = 1\n"}).commit()
    backlog.project.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "library")
    backlog.project.commit()
    backlog.top["setup"] = "git -c protocol.file.allow=always submodule update --init"
    done = backlog.add("beside", FIX).add("inside", FIX | {"library/lib.py": "x = 2\n"}).run("-j", 1)
    assert (done.code, done.statuses) == (4, {"beside": "resolved", "inside": "blocked"}), done
    assert backlog.changes("mulligan/beside") == ["M calc.py"] and done["inside"].branch is None
    assert Project(done["inside"].reason.split()[-1]).read("library/lib.py") == "x = 2\n"
