import hashlib
import os
import time

import pytest

from mulligan.evidence.disk_changes import Search
from mulligan.evidence.installed import Installed, Packages, holder_of

SITE = ".venv/lib/python3.11/site-packages"
RECORD = f"{SITE}/units-1.0.dist-info/RECORD"
INDEX, DESCRIPTOR = "node_modules/units/index.js", "node_modules/units/package.json"


@pytest.fixture
def account(project):
    record = f"units.py,sha256={hashlib.sha256(b'A = 1').hexdigest()},5\n"
    project.write({RECORD: record, f"{SITE}/units.py": "A = 1", INDEX: "", DESCRIPTOR: '{"version": "2.0.0"}'})

    def account(path, *also_changed):
        changed = {project.root / each for each in (path, *also_changed)}.__contains__
        return Packages(changed, changed).account_for(project.root / path, holder_of(project.root / path))

    return account


def test_a_python_file_is_edited_if_it_does_not_match_its_record(project, account):
    assert account(f"{SITE}/units.py", RECORD) == Installed("units", "1.0")
    project.write({f"{SITE}/units.py": "A = 2"})
    assert account(f"{SITE}/units.py", RECORD).is_edited


def test_an_edit_that_was_undone_tells_nothing(account):
    assert account(f"{SITE}/units.py") is None


def test_code_in_no_record_is_an_edit_and_a_cache_is_not(account):
    assert account(f"{SITE}/sitecustomize.py").is_edited
    assert account(f"{SITE}/units/fonts.cache") is None
    assert not account(f"{SITE}/_virtualenv.py").is_edited


def test_a_file_that_changed_apart_from_its_package_is_an_edit(account):
    assert account(INDEX).is_edited
    assert account(INDEX, DESCRIPTOR) == Installed("units", "2.0.0")


def test_a_file_written_after_the_install_is_an_edit(project, account):
    lock = "node_modules/.package-lock.json"
    project.write({lock: "{}"})
    assert not account(INDEX, DESCRIPTOR, lock).is_edited
    os.utime(project.root / INDEX, (time.time() + 5,) * 2)
    assert account(INDEX, DESCRIPTOR, lock).is_edited


def test_a_search_gives_up_when_its_time_is_spent(project):
    project.write({INDEX: "", "node_modules/.cache/a.js": ""})
    assert list(Search(lambda _: True, 5).under(project.root)) == [project.root / INDEX]
    hasty = Search(lambda _: True, -1)
    assert not list(hasty.under(project.root))
    assert hasty.was_cut_short


def test_only_files_that_the_project_names_are_found_outside_it(project, tmp_path):
    project.write({"own.py": ""})
    named = [tmp_path / path for path in ("home/.config/ship/rates.toml", "home/.shiprc", "lib/units.py")]
    for file in (*named, tmp_path / "home/.config/browser/cookies", tmp_path / "home/.history"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    text = 'PYTHONPATH=../lib\nimport units\nopen("~/.shiprc"), home / ".config" / "ship" / "rates.toml", "own.py"'
    assert Search(lambda _: True, 5).named_by(text, project.root, tmp_path / "home", tmp_path / "state") == named
