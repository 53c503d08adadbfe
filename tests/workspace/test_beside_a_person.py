"""Restores in a checkout where somebody else has work under way."""

import os

import pytest

from mulligan.core.errors import WrittenMeanwhile
from mulligan.workspace import swap


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
@pytest.mark.parametrize("ending", ["git add -A && GIT_EDITOR=true git rebase --continue", "git rebase --skip"])
def test_a_rebase_that_the_agent_finished_can_be_finished_again(scene, backend, ending):
    scene.sh(f"""
        git init -q -b main && echo base > notes && git add -A && git commit -qm base
        git checkout -qb topic && echo topic > notes && git commit -qam topic
        git checkout -q main && echo main > notes && git commit -qam main
        git checkout -q topic && ! git rebase {backend} main
    """)
    tip = scene.sh("git rev-parse topic")
    restored = scene.undoes(ending)
    assert scene.sh("git rev-parse topic") == tip and any("topic was at" in note for note in restored.notes)
    scene.sh("echo both > notes && git add notes && GIT_EDITOR=true git rebase --continue")
    assert scene.sh("git symbolic-ref --short HEAD && git show topic:notes") == "topic\nboth\n"


def test_the_other_branches_that_a_rebase_moves_go_back_too(scene):
    scene.sh("""
        git init -q -b main && echo base > notes && git add -A && git commit -qm base
        git checkout -qb lower && echo lower > notes && git commit -qam lower
        git checkout -qb upper && touch more && git add more && git commit -qm upper
        git checkout -q main && echo main > notes && git commit -qam main
        git checkout -q upper && ! git rebase --update-refs main
    """)
    tips = scene.sh("git rev-parse lower upper")
    scene.undoes("git add -A && GIT_EDITOR=true git rebase --continue")
    assert scene.sh("git rev-parse lower upper") == tips


@pytest.mark.parametrize(
    ("theirs", "stash"),
    [("echo mine >> app.py", "git stash -q"), ("echo mine > new.md", "git stash -qu"), ("true", "git stash -q")],
)
def test_in_a_subfolder_a_new_stash_stays_only_if_it_has_files_from_outside(scene, theirs, stash):
    scene.write({"app.py": "one\n", "lib/util.py": "two\n"}).commit()
    scene.sh(theirs)
    scene.open(scene.root / "lib")
    scene.snapshot()
    scene.sh(f"cd lib && echo its >> util.py && {stash}")
    notes = scene.restore().notes
    stays = theirs != "true"
    assert ("mine" in scene.sh("git stash list -p && git log -p --all")) is stays
    assert (bool(scene.sh("git stash list")), any("stays" in note for note in notes)) == (stays, stays)


def test_a_new_stash_that_has_what_was_too_large_to_save_stays(scene):
    scene.write({"app.py": "one\n"}).commit().write({"film.bin": b"x" * 3000})
    scene.open(max_file_mb=0.001)
    scene.snapshot()
    scene.sh("git stash -qu")
    scene.restore()
    scene.sh("git stash pop -q")
    assert (scene.root / "film.bin").stat().st_size == 3000


@pytest.fixture
def saving_at_the_rename(scene, monkeypatch):
    """The save comes after the restore's last look at the file. With `die`, so does a kill, once it has been moved."""

    def arm(die=False, monkeypatch=monkeypatch):
        moves = []

        def watched(real):
            def move(*arguments, **options):
                moves.append(arguments)
                if len(moves) == 1:
                    scene.sh("echo mine >> app.py")
                elif die:
                    monkeypatch.setattr(os, "unlink", lambda *_, **__: None)
                    raise KeyboardInterrupt
                return real(*arguments, **options)

            return move

        monkeypatch.setattr(swap, "_rename", watched(swap._rename))
        monkeypatch.setattr(os, "rename", watched(os.rename))

    return arm


@pytest.mark.parametrize(("old", "its"), [("old\n", "its\n"), (None, "its\n"), ("old\n", None)])
def test_a_save_between_the_last_look_and_the_rename_is_not_overwritten(scene, saving_at_the_rename, old, its):
    scene.write({"app.py": old} if old else {})
    scene.snapshot()
    scene.write({"app.py": its})
    saving_at_the_rename()
    with pytest.raises(WrittenMeanwhile):
        scene.restore()
    assert scene.project.read("app.py") == f"{its or ''}mine\n"


@pytest.mark.parametrize(("old", "later"), [("old\n", ""), (None, ""), ("old\n", "later\n")])
def test_such_a_save_survives_a_kill_while_it_is_moved_aside(scene, saving_at_the_rename, old, later):
    scene.write({"app.py": old} if old else {})
    scene.snapshot()
    scene.write({"app.py": "its\n"})
    with pytest.MonkeyPatch.context() as patch:
        saving_at_the_rename(die=True, monkeypatch=patch)
        with pytest.raises(KeyboardInterrupt):
            scene.restore()
    assert (scene.root / ".mulligan-restoring").exists()
    scene.write({"app.py": old + later} if later else {})
    scene.snapshot()
    assert os.listdir(scene.root) == ["app.py"]
    assert scene.project.read("app.py") == (f"old\n{later}mine\n" if later else "its\nmine\n")
