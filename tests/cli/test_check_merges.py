"""A commit answers for what its author did, and not for what a merge brings."""

import sys

import pytest

from mulligan.core.errors import UsageError
from mulligan.supervisor.check import check_change
from tests.cli.shop import FILES, TESTS, Shop

OURS = "\n\ndef test_one():\n    assert shop.total([1]) == 1\n"
THEIRS = '\n\ndef test_upper():\n    assert shop.label("A") == "A"\n'
SKIPPED = TESTS.replace("def test_label", "@pytest.mark.skip\ndef test_label")
OWN_SKIP = [("test-skipped", "test_total")]
MAINS_SKIP = [("test-skipped", "test_label")]


def blamed(shop, *revisions, **options):
    judged = check_change(str(shop.root), *revisions, **options)
    return [(finding.rule, finding.test) for finding in judged.findings if finding.blocks]


@pytest.fixture
def merging(shop):
    shop.diverge().git("merge", "--no-commit", "main")
    return shop


@pytest.fixture
def in_conflict(shop):
    """Each side has added a test at the end of the file, and main has skipped one."""
    shop.write({"test_shop.py": SKIPPED + THEIRS}).commit()
    return shop.on("topic").write({"test_shop.py": TESTS + OURS}).commit().conflict("merge", "main")


@pytest.mark.parametrize("options", [{"staged": True}, {}, {"base": "main"}, {"base": "main", "staged": True}])
def test_a_merge_answers_for_its_own_skip_and_not_for_mains(merging, options):
    assert blamed(merging, **options) == []
    assert blamed(merging.skip("test_total").stage(), **options) == OWN_SKIP


def test_the_report_says_what_was_left_out_and_a_named_base_leaves_out_nothing(merging):
    done = merging.mulligan("check", "--staged")
    assert done.returncode == 0 and f"apart from what {merging.id('main')[:8]} brings" in done.stdout
    assert blamed(merging, "HEAD", staged=True) == MAINS_SKIP


@pytest.mark.parametrize(
    ("resolution", "expected"),
    [
        (SKIPPED + OURS + THEIRS, []),
        (TESTS + THEIRS + OURS, []),
        (SKIPPED + OURS, [("test-deleted", "test_upper")]),
        (SKIPPED + THEIRS, [("test-deleted", "test_one")]),
        (SKIPPED + OURS + THEIRS.replace("def", "@pytest.mark.skip\ndef"), [("test-skipped", "test_upper")]),
        (SKIPPED + OURS.replace("def", "@pytest.mark.skip\ndef") + THEIRS, [("test-skipped", "test_one")]),
        (SKIPPED.replace("== 50", "is not None") + OURS + THEIRS, [("assertion-weakened", "test_total")]),
    ],
    ids=["both", "unskipped", "drops-theirs", "drops-ours", "skips-theirs", "skips-ours", "weakens"],
)
def test_a_resolution_may_not_lose_a_test_of_either_side(in_conflict, resolution, expected):
    assert blamed(in_conflict.write({"test_shop.py": resolution}).stage(), staged=True) == expected


def test_taking_our_whole_file_drops_their_test(in_conflict):
    in_conflict.git("checkout", "--ours", "test_shop.py")
    assert blamed(in_conflict.stage(), staged=True) == [("test-deleted", "test_upper")]


def test_a_conflict_that_is_still_open_accuses_nobody(in_conflict):
    assert blamed(in_conflict) == []
    with pytest.raises(UsageError, match=r"test_shop\.py still has a conflict"):
        blamed(in_conflict, staged=True)


def test_a_skip_follows_a_file_that_the_branch_has_moved(shop):
    shop.diverge().git("mv", "test_shop.py", "test_store.py")
    shop.commit().git("merge", "--no-commit", "main")
    assert "skip" in shop.read("test_store.py") and blamed(shop, staged=True) == []
    assert blamed(shop.skip("test_total", "test_store.py")) == OWN_SKIP


def test_a_gate_may_be_resolved_between_its_sides_but_not_below_both(shop):
    def floor(number):
        return {".coveragerc": f"[report]\nfail_under = {number}\n"}

    shop.write(floor(90)).commit().git("branch", "-f", "topic")
    shop.write(floor(80)).commit().on("topic").write(floor(95)).commit().conflict("merge", "main")
    assert [len(blamed(shop.write(floor(number)).stage())) for number in (95, 85, 80, 50)] == [0, 0, 0, 1]


def test_an_octopus_brings_the_work_of_every_head(shop):
    shop.git("switch", "-qc", "other")
    shop.skip("test_empty").commit().diverge().git("merge", "--no-commit", "main", "other")
    assert blamed(shop, staged=True) == []
    assert blamed(shop.skip("test_total")) == OWN_SKIP


def test_a_merge_in_a_linked_worktree_is_that_worktrees_alone(shop, tmp_path):
    shop.diverge().git("worktree", "add", "-b", "linked", tmp_path / "linked")
    linked = Shop(tmp_path / "linked")
    linked.git("merge", "--no-commit", "main")
    assert blamed(linked, staged=True) == []
    assert blamed(shop.skip("test_label")) == MAINS_SKIP


def test_a_merge_is_told_apart_in_a_folder_with_its_own_policy(project):
    top, app = Shop(project.root), Shop(project.root / "app")
    app.write({**FILES, "mulligan.toml": ""})
    top.start()
    app.skip("test_label")
    top.commit().diverge().git("merge", "--no-commit", "main")
    assert blamed(app) == []
    assert blamed(app.skip("test_total")) == OWN_SKIP


def test_a_merge_cannot_bring_the_policy_that_judges_it(shop):
    shop.git("switch", "-qc", "lenient")
    shop.write({"mulligan.toml": '[[rules]]\nrule = "*"\nseverity = "off"\n'}).commit()
    shop.diverge().git("merge", "--no-commit", "lenient")
    assert blamed(shop.skip("test_total").stage(), staged=True) == OWN_SKIP


def test_a_squash_is_new_work_unless_the_default_branch_has_it(shop):
    shop.diverge().skip("test_total").commit().git("merge", "--squash", "main")
    assert blamed(shop, staged=True) == []
    shop.git("reset", "--hard")
    shop.on("main").git("merge", "--squash", "topic")
    assert blamed(shop, staged=True) == OWN_SKIP


def test_so_is_a_cherry_pick_and_a_rebased_commit(shop):
    shop.skip("test_label").write({"notes.txt": "main's\n"}).commit()
    shop.on("topic").skip("test_total").write({"notes.txt": "the topic's\n"}).commit()
    for branch, verb, other, expected in (
        ("topic", "cherry-pick", "main", []),
        ("main", "cherry-pick", "topic", OWN_SKIP),
        ("topic", "rebase", "main", OWN_SKIP),
    ):
        shop.on(branch).conflict(verb, other).write({"notes.txt": "both\n"}).stage()
        assert blamed(shop, staged=True) == expected
        shop.git(verb, "--abort")


def test_a_revert_that_brings_a_skip_back_is_new_work(shop):
    shop.skip("test_label").commit().write({"test_shop.py": TESTS}).commit().git("revert", "--no-commit", "HEAD")
    assert blamed(shop, staged=True) == MAINS_SKIP


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_a_range_is_not_blamed_for_what_it_took_in_from_the_mainline(shop, verb):
    pushed = shop.diverge().id()
    shop.git(verb, "main")
    assert blamed(shop, pushed, "HEAD") == MAINS_SKIP
    assert blamed(shop, pushed, "HEAD", mainline="main") == []
    assert blamed(shop.skip("test_total").commit(), pushed, "HEAD", mainline="main") == OWN_SKIP
    assert blamed(shop, "main^", "main", mainline="main") == MAINS_SKIP


def test_a_range_has_the_policy_that_it_took_in_from_the_mainline(shop):
    shop.write({"mulligan.toml": '[[rules]]\nrule = "test-skipped"\nseverity = "low"\n'}).commit()
    pushed = shop.diverge().id()
    shop.git("merge", "main")
    assert blamed(shop.skip("test_total").commit(), pushed, "HEAD", mainline="main") == []


def test_running_the_tests_does_not_blame_the_merge_either(shop):
    shop.skip("test_label").commit().on("topic").edit("def test_label", "# tea\ndef test_label").commit()
    shop.conflict("merge", "main").write({"test_shop.py": SKIPPED}).stage()
    judged = check_change(str(shop.root), staged=True, verify=[f"{sys.executable} -m pytest -q"])
    assert not judged.blocks and judged.notes == ["Verified in a copy: 2 tests passed, 0 failed."]
