"""When the store or the machine fails, it is said. There is never a stale snapshot, and never a blind restore."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import msgspec
import pytest

from mulligan.core.errors import EnvironmentBlocked, MechanismFailed, UsageError
from mulligan.core.policy.store import Store
from mulligan.git import Git
from mulligan.workspace import disk, writer
from mulligan.workspace.limits import Limits
from mulligan.workspace.objects import blob_id
from mulligan.workspace.workspace import Workspace


def object_file(scene, data):
    oid = blob_id(data)
    return scene.workspace.folder / "snapshots/git/objects" / oid[:2] / oid[2:]


def age(scene, owner, days):
    when = time.time() - days * 86400
    os.utime(scene.workspace.folder / "snapshots/owners" / owner, (when, when))


def test_places_that_must_not_be_a_workspace_are_refused_with_nothing_created(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "link").symlink_to(Path.home())
    cases = {
        tmp_path / "none": "does not exist",
        tmp_path / "file": "not a folder",
        tmp_path / "link": "is your home folder",
        Path.home().parent: "above your home folder",
        Path("/"): "above your home folder",
        tmp_path: "state folder .* is inside the workspace",
    }
    for root, message in cases.items():
        with pytest.raises(UsageError, match=message):
            Workspace(root, tmp_path / "state")
    assert not (tmp_path / "state").exists()


def test_the_state_is_private(scene):
    assert [path.stat().st_mode & 0o777 for path in (scene.home, scene.workspace.folder)] == [0o700, 0o700]


def test_the_run_lock_keeps_a_second_run_out_and_dies_with_its_process(scene):
    holder = scene.command("with workspace.lock(): print(flush=True); input()")
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert scene.workspace.in_use()
        with pytest.raises(UsageError, match="mulligan stop"), scene.workspace.lock():
            pass
        scene.snapshot()
        process.kill()
    assert not scene.workspace.in_use()
    with scene.workspace.lock():
        assert scene.workspace.in_use()


def test_an_error_inside_the_lock_is_not_blamed_on_the_state_folder(scene):
    with pytest.raises(BrokenPipeError), scene.workspace.lock():
        raise BrokenPipeError


def test_several_processes_snapshot_and_prune_at_once(busy):
    code = """
        owner = sys.argv[4]
        first = workspace.snapshot(owner).id
        for number in range(8):
            (workspace.root / owner).write_text(str(number))
            taken = workspace.snapshot(owner, first).id
            assert workspace.tree(taken).read(owner) == str(number).encode()
            print(taken)
    """
    owners = ["a", "b", "c", "d"]
    processes = [subprocess.Popen([*busy.command(code), owner], stdout=subprocess.PIPE, text=True) for owner in owners]
    for _ in range(4):
        busy.workspace.snapshot("old")
        age(busy, "old", 99)
        busy.workspace.prune(owners)
        time.sleep(0.1)
    taken = [line for process in processes for line in process.communicate()[0].split()]
    assert len(taken) == 32
    assert all(map(busy.workspace.holds, taken))


def test_a_warm_snapshot_starts_no_process(busy, monkeypatch):
    busy.snapshot()
    time.sleep(0.1)
    monkeypatch.setattr(disk, "settled", lambda *_: True)
    busy.snapshot()
    monkeypatch.setattr(Git, "start", None)
    busy.write({"app.py": "edited"})
    assert busy.changed() == ["app.py"]


def test_missing_git_is_named(busy, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for action in (busy.snapshot, busy.workspace.probe):
        with pytest.raises(EnvironmentBlocked, match="install git"):
            action()


def test_a_read_only_state_folder_is_named(busy):
    busy.snapshot()
    busy.write({"app.py": "edited"})
    busy.sh(f"find {busy.home} -type d | xargs chmod a-w")
    said = busy.elsewhere("""
        for action in (lambda: workspace.snapshot("run", first),
                       lambda: workspace.restore(first, owner="run", first=first),
                       workspace.probe, lambda: Workspace(workspace.root / "lib", Path(sys.argv[2]))):
            try: action()
            except MulliganError as error: print(error.exit_code, "Permission denied" in str(error))
    """)
    busy.sh(f"find {busy.home} -type d | xargs chmod u+w")
    assert said.split() == ["5", "True"] * 3 + ["4", "True"]
    assert busy.project.read("app.py") == "edited"


def test_a_deleted_state_folder_stops_a_restore_before_it_changes_anything(busy):
    busy.snapshot()
    shutil.rmtree(busy.home)
    busy.write({"new": "work"})
    for action in (busy.snapshot, busy.restore):
        with pytest.raises(MechanismFailed, match="damaged or was deleted"):
            action()
    assert not busy.workspace.holds(busy.first)
    assert busy.workspace.holds(busy.workspace.snapshot("next").id)
    assert busy.project.read("new") == "work"


@pytest.mark.parametrize("files", [1, 100], ids=["one file", "a pack"])
def test_a_write_that_fails_is_never_a_stale_snapshot(scene, files):
    scene.snapshot()
    scene.write({str(number): random.Random(number).randbytes(20_000) for number in range(files)})
    said = scene.elsewhere("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        try: workspace.snapshot("run", first)
        except MulliganError as error: print(error.mechanism)
    """)
    assert said == "snapshot"
    assert len(scene.changed()) == files
    assert scene.workspace.holds(scene.snapshot().id)


def test_size_and_free_space_are_checked_before_anything_is_written(scene, monkeypatch):
    scene.write({"a": "x" * 200_000})
    with pytest.raises(MechanismFailed, match="over the quota"):
        scene.open(quota_mb=0.1).snapshot("run")
    monkeypatch.setattr(disk, "free_bytes", lambda _: 100_000)
    with pytest.raises(MechanismFailed, match="nearly full"):
        scene.open().snapshot("run")
    assert not object_file(scene, b"x" * 200_000).exists()


@pytest.mark.parametrize("damage", ["delete", "garble", "swap"])
def test_a_corrupt_snapshot_is_refused_before_any_file_changes(scene, damage):
    scene.write({"a": "first", "z": "last"})
    scene.snapshot()
    scene.write({"a": "work", "z": "work"})
    victim = object_file(scene, b"last")
    victim.unlink()
    if damage != "delete":
        victim.write_bytes(b"junk" if damage == "garble" else object_file(scene, b"first").read_bytes())
    with pytest.raises(MechanismFailed, match="damaged") as caught:
        scene.restore()
    assert caught.value.mechanism == "restore"
    assert scene.sh("cat a z") == "workwork"


def test_a_file_whose_saved_copy_has_rotted_is_saved_again_before_it_is_overwritten(scene):
    scene.snapshot()
    scene.write({"a": "work"})
    time.sleep(0.05)
    scene.snapshot()
    object_file(scene, b"work").write_bytes(b"junk")
    assert scene.workspace.tree(scene.restore().saved).read("a") == b"work"


@pytest.mark.parametrize("files", [1, 150], ids=["one file", "a pack"])
def test_the_probe_finds_corruption_once_and_the_store_then_works(scene, files):
    scene.write({str(number): f"file {number}" for number in range(files)})
    time.sleep(0.05)
    scene.snapshot()
    before = scene.files()
    scene.workspace.probe()
    victim = next(scene.home.rglob("*.pack"), object_file(scene, b"file 0"))
    victim.chmod(0o600)
    victim.write_bytes(victim.read_bytes()[:12].ljust(victim.stat().st_size, b"x"))
    with pytest.raises(MechanismFailed, match="1 corrupt file"):
        scene.workspace.probe()
    scene.workspace.probe()
    assert scene.files() == before
    scene.first = None
    scene.undoes("rm *")


@pytest.mark.parametrize("name", ["git/config", "git/HEAD", "cache", "owners/run", "checked"])
def test_a_corrupt_bookkeeping_file_disables_nothing(busy, name):
    busy.snapshot()
    (busy.workspace.folder / "snapshots" / name).write_bytes(b"[[[\0\xff")
    busy.workspace.probe()
    before = busy.git_state()
    busy.undoes("git commit -qam agent && rm app.py")
    assert busy.git_state() == before


def test_a_restore_that_writes_other_bytes_is_a_phantom(scene, monkeypatch):
    scene.write({"a": "mine"})
    scene.snapshot()
    scene.write({"a": "edit"})
    monkeypatch.setattr(writer.Writer, "_replace", lambda *_: None)
    for action in (scene.restore, scene.workspace.probe, lambda: scene.workspace.apply({"a": b"x"})):
        with pytest.raises(MechanismFailed, match="reads differently") as caught:
            action()
        assert caught.value.phantom and caught.value.mechanism == "restore"


@pytest.mark.parametrize("moment", ["prepare", "write"])
def test_an_edit_made_during_a_restore_is_not_overwritten(scene, monkeypatch, moment):
    scene.write({"a": "mine"})
    scene.snapshot()
    scene.write({"a": "edit"})
    real = getattr(writer.Writer, moment)
    monkeypatch.setattr(writer.Writer, moment, lambda self: (scene.write({"a": "a person's"}), real(self)))
    with pytest.raises(MechanismFailed, match="not as it was saved"):
        scene.restore()
    assert scene.files() == {"a": ("0o100644", b"a person's")}


@pytest.mark.parametrize("moment", ["prepare", "write", "verify"])
def test_a_servers_log_does_not_halt_a_restore(scene, monkeypatch, moment):
    scene.write({".gitignore": "*.log", "a": "mine", "server.log": "1"})
    scene.snapshot()
    scene.write({"a": "edit", "server.log": "12"})
    real = getattr(writer.Writer, moment)
    monkeypatch.setattr(writer.Writer, moment, lambda self: (scene.write({"server.log": "123"}), real(self)))
    assert scene.restore().left == ("server.log",)
    assert scene.sh("cat a server.log") == "mine123"


def test_a_hook_gets_the_limits_of_the_config_without_importing_it(scene):
    assert Limits()._asdict() == msgspec.structs.asdict(Store())
    assert scene.elsewhere('workspace.snapshot("run"); print({"msgspec", "psutil"} & set(sys.modules))') == "set()"


def test_an_id_that_is_no_snapshot_is_refused(scene):
    scene.write({"a": "a"})
    scene.snapshot()
    with pytest.raises(UsageError, match="not the id of a snapshot"):
        scene.restore("--all")
    with pytest.raises(MechanismFailed):
        scene.restore(blob_id(b"a"))
    assert not any(map(scene.workspace.holds, ["--all", blob_id(b"a"), "0" * 40]))


def test_retention_drops_old_owners_but_never_an_open_run(busy):
    before = busy.files(), busy.git_state()
    busy.snapshot()
    taken = {}
    for owner in ("old", "recent"):
        busy.write({"app.py": owner})
        taken[owner] = busy.workspace.snapshot(owner).id
    age(busy, "run", 99)
    age(busy, "old", 31)
    busy.sh("rm -rf .git app.py")
    busy.workspace.prune(["run"])
    assert [busy.workspace.holds(each) for each in taken.values()] == [False, True]
    busy.restore()
    assert (busy.files(), busy.git_state()) == before


def test_the_quota_drops_the_longest_unused_first_and_frees_the_space(scene):
    taken = {}
    for number, owner in enumerate(["open", "oldest", "older", "newest"]):
        scene.write({"data": random.Random(number).randbytes(400_000)})
        taken[owner] = scene.workspace.snapshot(owner).id
        age(scene, owner, 10 - number)
    scene.open(quota_mb=1.4).prune(["open"])
    assert [scene.workspace.holds(each) for each in taken.values()] == [True, False, True, True]
    scene.open(quota_mb=0.1).prune(["open"])
    assert [scene.workspace.holds(each) for each in taken.values()] == [True, False, False, False]
    assert sum(path.stat().st_size for path in scene.home.rglob("*") if path.is_file()) < 450_000


def test_what_killed_processes_and_deleted_workspaces_left_is_cleared(scene, tmp_path):
    (tmp_path / "gone").mkdir()
    gone = Workspace(tmp_path / "gone", scene.home)
    gone.snapshot("done")
    (tmp_path / "gone").rmdir()
    scene.snapshot()
    litter = scene.workspace.folder / "snapshots/git/objects/pack/tmp_pack_x"
    litter.touch()
    scene.workspace.prune([])
    assert (gone.folder / "snapshots").exists()
    for path in (litter, gone.folder / "snapshots/owners/done"):
        os.utime(path, (0, 0))
    scene.workspace.prune([])
    assert not litter.exists() and not (gone.folder / "snapshots").exists()
