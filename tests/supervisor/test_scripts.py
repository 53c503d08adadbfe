import pytest

from mulligan.supervisor.scripts import files_named_by, scripts_of


@pytest.mark.parametrize(
    "line",
    [
        "./ci/grade.py --all",
        "make build&&python3 -u ci/grade.py",
        "echo start\nci/grade.py",
        "timeout 60 ./ci/grade.py",
        "uv run --extra dev ci/grade.py",
    ],
)
def test_the_script_that_a_check_runs_is_found(line):
    assert "ci/grade.py" in scripts_of(line)


@pytest.mark.parametrize("name", ["app.py", "upgrade.py", "latest.py", "checkout.py"])
def test_the_program_under_test_is_no_script_of_the_check(name):
    assert scripts_of(f"python {name}") == []


def test_paths_are_found_without_their_test_ids():
    assert files_named_by("pytest 'tests/a.py::test_b' /etc/x -q <in.txt") == ["tests/a.py", "in.txt"]
