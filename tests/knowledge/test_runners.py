import pytest

from mulligan.knowledge.runners import check_named, is_testing_goal, program_name, split_launchers, unwrap


@pytest.mark.parametrize(
    ("word", "name"),
    [
        (".venv/bin/python3.12", "python"),
        ("${PYTHON}", "python"),
        ("@biomejs/biome@1.9", "biome"),
        ("pythonic", "pythonic"),
    ],
)
def test_a_program_goes_by_its_bare_name(word, name):
    assert program_name(word) == name


@pytest.mark.parametrize(
    ("launchers", "command"),
    [
        ("uv run --with pytest --extra test", "mypy src"),
        ("uv --directory api run -p 3.12", "pytest -p no:cacheprovider"),
        ("env -u CI PYTHONPATH=src/lib timeout -s KILL 1.5m python -W error -m", "pytest"),
        ("sudo -n", "pytest"),
        ("go run", "gotest.tools/gotestsum@v1.12.0 ./..."),
        ("", "go run ./cmd/server"),
        ("coverage run -p -m", "pytest"),
        ("python", "manage.py test"),
        ("", "python script.py -m pytest"),
        ("", "python -c pass -m pytest"),
        ("", "c8 report"),
        ("", "uv sync"),
        ("", "$EDITOR file"),
    ],
)
def test_launchers_end_where_the_command_starts(launchers, command):
    found, rest = split_launchers(f"{launchers} {command}".split())
    assert ([word for launcher in found for word in launcher], rest) == (launchers.split(), command.split())


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("$RUN npx jest@29 --ci", ("jest",)),
        ("cargo +nightly nextest run", ("cargo", "nextest", "run")),
        ("node --import tsx --test", ("node", "--test")),
        ("go build", ()),
        ("env", ()),
    ],
)
def test_a_check_is_known_by_its_first_words(line, start):
    assert check_named(unwrap(line.split())[1]) == start


def test_some_goals_of_a_build_run_its_tests():
    assert is_testing_goal("maven", "install") and is_testing_goal("gradle", ":app:integrationTest")
    assert not is_testing_goal("maven", "compile")
