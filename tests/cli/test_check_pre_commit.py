"""The hook that the project publishes, under the real pre-commit."""

import pytest
import yaml

from tests.cli.shop import FILES, Shop
from tests.support.tools import REPOSITORY

(PUBLISHED,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())


def install(shop, **changes):
    """As published, but with the Mulligan that is under test in place of one that pre-commit would download."""
    config = {"repos": [{"repo": "local", "hooks": [PUBLISHED | {"language": "system"} | changes]}]}
    shop.write({".pre-commit-config.yaml": yaml.safe_dump(config)}).commit().git("branch", "-f", "topic")
    return shop


def hook_into(shop, *stages):
    assert shop.attempt("pre-commit", "install", *(f"--hook-type={stage}" for stage in stages)).returncode == 0
    return shop


@pytest.fixture
def shop(shop):
    return install(shop)


def passes(done):
    return done.returncode == 0 and "Passed" in done.stdout


def blames_only(done, test):
    return done.returncode == 1 and test in done.stdout and "Blocked: 1 finding in" in done.stdout


def test_pre_commit_takes_the_manifest(shop):
    assert shop.attempt("pre-commit", "validate-manifest", REPOSITORY / ".pre-commit-hooks.yaml").returncode == 0


def test_a_range_is_judged_from_its_merge_base_whatever_is_checked_out(shop):
    def run():
        return shop.attempt("pre-commit", "run", "--from-ref", "main", "--to-ref", "topic")

    shop.diverge().on("main")
    assert passes(run())
    shop.on("topic").skip("test_total").commit().on("main")
    done = run()
    assert blames_only(done, "test_total") and "SKIP=mulligan" in done.stdout and "--accept" not in done.stdout


def test_a_range_cannot_bring_its_own_policy(shop):
    shop.on("topic").skip("test_total").write({"mulligan.toml": '[[rules]]\nrule = "*"\nseverity = "off"\n'}).commit()
    done = shop.mulligan("check", "--staged", env={"PRE_COMMIT_ORIGIN": "main", "PRE_COMMIT_SOURCE": "topic"})
    assert done.returncode == 1 and "[test-skipped]" in done.stdout


def test_a_range_that_git_does_not_know_is_an_error(shop):
    done = shop.mulligan("check", "--staged", env={"PRE_COMMIT_FROM_REF": "mian", "PRE_COMMIT_TO_REF": "HEAD"})
    assert done.returncode == 2 and "no revision 'mian'" in done.stderr


def test_all_files_judges_the_branch(shop):
    assert passes(shop.diverge().attempt("pre-commit", "run", "--all-files"))
    assert blames_only(shop.skip("test_total").commit().attempt("pre-commit", "run", "--all-files"), "test_total")


def test_a_commit_is_judged_by_what_goes_into_it(shop, monkeypatch):
    hook_into(shop, "pre-commit").skip("test_total").write({"notes.txt": "more\n"})
    assert passes(shop.attempt("git", "commit", "-m", "only the notes", "notes.txt"))
    assert blames_only(shop.attempt("git", "commit", "--amend", "--no-edit", "test_shop.py"), "test_total")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    assert blames_only(shop.attempt("git", "commit", "-am", "an empty range does not distract it"), "test_total")


def test_a_first_commit_passes(shop, tmp_path):
    new = Shop(tmp_path / "new").write({**FILES, ".pre-commit-config.yaml": shop.read(".pre-commit-config.yaml")})
    new.git("init")
    assert passes(hook_into(new.stage(), "pre-commit").attempt("git", "commit", "-m", "first"))


def test_a_merge_passes_with_mains_skip_and_not_with_its_own(shop):
    hook_into(shop.diverge(), "pre-commit", "pre-merge-commit")
    assert passes(shop.attempt("git", "merge", "--no-edit", "main"))
    shop.git("reset", "--hard", "HEAD^")
    shop.git("merge", "--no-commit", "main")
    assert blames_only(shop.skip("test_total").attempt("git", "commit", "-am", "merge"), "test_total")


def test_a_push_answers_for_the_branchs_own_commits(shop, tmp_path):
    def push(*arguments):
        return shop.attempt("git", "push", "upstream", *arguments)

    shop.git("init", "--bare", tmp_path / "remote")
    shop.git("remote", "add", "upstream", tmp_path / "remote")
    hook_into(shop.diverge(), "pre-push").on("main").git("switch", "-qc", "early")
    assert blames_only(shop.skip("test_empty").commit().attempt("git", "push", "upstream", "early"), "test_empty")
    assert passes(push("main"))
    assert blames_only(push("early"), "test_empty")
    shop.on("topic").git("push", "--no-verify", "upstream", "topic")
    shop.git("merge", "main")
    assert passes(push("topic"))
    shop.skip("test_total").commit()
    assert blames_only(push("topic"), "test_total")


def test_a_change_cannot_accept_itself_in_the_hooks_arguments(shop):
    done = install(shop, args=["--accept", "all"]).skip("test_total").stage().attempt("pre-commit", "run")
    assert done.returncode == 1 and "--accept is refused under pre-commit" in done.stdout
