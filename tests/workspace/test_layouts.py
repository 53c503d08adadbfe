"""Workspaces that are not simply the top of one repository."""

import pytest

from tests.workspace.scene import read_all

COMMIT = "git add -A && git commit -qm work"


@pytest.fixture
def nested(busy):
    busy.sh(f"""git init -q ../upstream && cd ../upstream && echo a > a && echo '*.tmp' > .gitignore && {COMMIT}
        cd ../project && git -c protocol.file.allow=always submodule -q add ../upstream vendor/sub
        git clone -q ../upstream clone && echo mine > clone/a && git -C clone stash -q && git init -q unborn
        for d in vendor/sub clone unborn; do echo dirty > $d/a; echo kept > $d/kept.log; done""")
    return busy


def test_files_of_submodules_and_nested_repositories_are_saved_and_no_nested_git_is_written(nested):
    nested.snapshot()
    before = nested.files()
    nested.sh(f"for d in vendor/sub clone; do (cd $d && echo x > a && touch x.tmp && {COMMIT}); done && rm unborn/*")
    assert nested.changed() == ["clone/a", "unborn/a", "unborn/kept.log", "vendor/sub/a"]
    inner = ("clone/.git", "unborn/.git", ".git/modules")
    repositories = [read_all(nested.root / name) for name in inner]
    notes = nested.restore().notes
    assert nested.files() == before
    assert [read_all(nested.root / name) for name in inner] == repositories
    assert ["git -C clone/ reset" in notes[0], "git -C vendor/sub/ reset" in notes[1]] == [True, True]


@pytest.mark.parametrize("wreck", ["rm -rf clone unborn vendor", "rm -rf .git clone/.git"])
def test_a_deleted_nested_repository_comes_back_with_its_history(nested, wreck):
    places = [nested.root / name for name in ("", "clone", "unborn", "vendor/sub")]
    before = [nested.git_state(place) for place in places]
    nested.undoes(wreck)
    assert [nested.git_state(place) for place in places] == before


def test_a_submodule_in_an_ignored_folder_is_still_source(nested):
    nested.sh("echo vendor >> .gitignore")
    nested.snapshot()
    nested.sh("echo x > vendor/sub/a")
    assert nested.changed() == ["vendor/sub/a"]


def test_a_subfolder_obeys_the_rules_above_it_and_touches_no_file_outside(busy):
    busy.sh("echo /lib/generated >> .gitignore")
    busy.open(busy.root / "lib")
    before, head = read_all(busy.root / "lib"), busy.sh("git rev-parse HEAD")
    busy.snapshot()
    busy.sh(f"cd lib && echo x | tee util.py a.log generated > ../app.py && {COMMIT}")
    assert busy.changed() == ["util.py"]
    busy.restore()
    assert read_all(busy.root / "lib") == before
    assert busy.sh("git rev-parse HEAD && cat app.py") == f"{head}x\n"


def test_a_project_inside_a_repository_that_ignores_it_is_on_its_own(busy):
    busy.write({".gitignore": "*\n", "scratch/a": "a"})
    busy.open(busy.root / "scratch")
    busy.snapshot()
    busy.sh("echo b > scratch/a && git commit -qam unrelated")
    assert busy.changed() == ["a"]
    busy.restore()
    assert busy.sh("git log -1 --format=%s") == "unrelated\n"


@pytest.mark.parametrize(
    "clone",
    [
        "git clone -q --depth 1 file://$PWD ../clone",
        "git clone -q --shared . ../clone",
        "git clone -q --filter=blob:none file://$PWD ../clone && git -C ../clone sparse-checkout set --sparse-index x",
    ],
    ids=["shallow", "shared", "partial and sparse"],
)
def test_a_clone_that_lacks_objects_of_its_own_is_rebuilt(busy, clone):
    busy.sh(f"{COMMIT} && git config uploadpack.allowFilter true && {clone}")
    root = busy.open(busy.root.parent / "clone").root
    busy.sh("echo staged > app.py && git add app.py", root)
    before = read_all(root), busy.git_state(root)
    busy.snapshot()
    busy.sh("rm -rf .git app.py", root)
    busy.restore()
    assert (read_all(root), busy.git_state(root)) == before


@pytest.fixture
def linked(busy):
    busy.sh("git worktree add -q -b task ../linked && cd ../linked && echo staged > a && git add a && echo dirty > a")
    return busy.open(busy.root.parent / "linked").root


@pytest.mark.parametrize(
    "wreck", [f"{COMMIT} && echo x > a && git stash -q", f"{COMMIT} && rm .git && git -C ../project worktree prune"]
)
def test_a_linked_worktree_is_restored(busy, linked, wreck):
    before = read_all(linked), busy.git_state(linked), busy.git_state()
    busy.snapshot()
    busy.sh(wreck, linked)
    busy.restore()
    assert (read_all(linked), busy.git_state(linked), busy.git_state()) == before


def test_a_linked_worktree_leaves_the_work_of_the_main_checkout_alone(busy, linked):
    busy.snapshot()
    busy.sh(COMMIT, linked)
    busy.sh(f"{COMMIT} && git branch -D side && echo x > app.py && git stash push -qm theirs")
    theirs = busy.git_state(), busy.sh("git for-each-ref refs/heads/main refs/heads/side")
    busy.restore()
    assert (busy.git_state(), busy.sh("git for-each-ref refs/heads/main refs/heads/side")) == theirs
