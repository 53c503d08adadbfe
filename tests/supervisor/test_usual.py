import json

import pytest

from mulligan.evidence import run_check
from mulligan.supervisor.usual import find_check

NPM = {"package.json": '{"scripts": {"test": "jest"}}'}
UNITTEST = {"tests/test_a.py": "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): ...\n"}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, None),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}, None),
        ({"package.json": "[", "Makefile": "test := 1\nall:\n"}, None),
        ({**NPM, "Makefile": "lint test: build\r\n\tnpm test\r\n".encode("utf-8-sig")}, "make test"),
        ({"package.json": NPM["package.json"].encode("utf-16")}, "npm test"),
        ({**NPM, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"a.test.js": 'require("node:test")'}, "node --test"),
        ({"go.mod": "", "scripts/test_release.py": ""}, "go test ./..."),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw -B test"),
        ({"tests/test_a.py": "def test_a(): ..."}, "python -m pytest"),
        ({"src/a.py": "", **UNITTEST, "Makefile": "test:\n\ttox\n"}, "PYTHONPATH=src python -m pytest"),
        ({"Makefile": "test:\n\t@no-such-tool\n"}, "make test"),
        ({"manage.py": "", "shop/tests.py": ""}, "python manage.py test"),
        ({".rspec": "", "Gemfile": "", "Rakefile": ""}, "bundle exec rspec"),
        ({"spec/a_spec.rb": "RSpec.describe A"}, "rspec"),
        ({"Rakefile": "Rake::TestTask.new", "test/a_test.rb": ""}, "rake test"),
        ({"phpunit.dist.xml": "", "vendor/bin/phpunit": ""}, "vendor/bin/phpunit"),
        ({"composer.json": "{}", "tests/ATest.php": "", "vendor/bin/phpunit": ""}, "vendor/bin/phpunit tests"),
        ({"package.json": '{"devDependencies": {"mocha": "11"}}'}, "node_modules/.bin/mocha"),
        ({"ava.config.js": ""}, "node_modules/.bin/ava"),
        ({"CMakeLists.txt": "project(a)"}, None),
        (
            {"CMakeLists.txt": "include(CTest)"},
            "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure",
        ),
    ],
)
def test_the_usual_command_is_found(project, files, command):
    assert find_check(project.write(files).root) == command


def tox(*lines):
    return {"tox.ini": "[testenv]\n" + "\n".join(lines) + "\n"}


def nox(*lines):
    return {"noxfile.py": "import nox\n\n@nox.session\ndef tests(session):\n" + "".join(f"    {x}\n" for x in lines)}


def workflow(name="ci", **jobs):
    """Each job is a list of steps, and a step is its `run` line or a table."""
    steps = {job: [{"run": step} if isinstance(step, str) else step for step in jobs[job]] for job in jobs}
    document = {"on": ["push", "pull_request"], "jobs": {job: {"steps": steps[job]} for job in jobs}}
    return {f".github/workflows/{name}.yml": json.dumps(document)}


GUESS = "python -m pytest"
RUNTESTS = "python runtests.py"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (tox("commands = {envpython} {toxinidir}/runtests.py {posargs}"), "python ./runtests.py"),
        (tox("commands = python -m coverage run --source=a runtests.py []"), RUNTESTS),
        (
            tox(
                "setenv =\n  MODE=a b\n  old: MODE=c\n  COVERAGE_FILE={envtmpdir}/c",
                "commands =\n  pip install x\n  coverage run -m unittest {posargs:discover}\n  coverage report",
                "[testenv:docs]\ncommands = pytest docs",
            ),
            "MODE='a b' python -m unittest discover",
        ),
        (
            tox("commands =\n  !cov: pytest -n auto --cov a --cov-report=xml -m 'not slow'\n  cov: pytest --x"),
            "python -m pytest -m 'not slow'",
        ),
        (tox("changedir = tests", "commands = python {toxinidir}/runtests.py"), "cd tests && python ../runtests.py"),
        ({**tox("commands = python runtests.py"), "src/a.py": ""}, f"PYTHONPATH=src {RUNTESTS}"),
        ({"tox.toml": '[env_run_base]\ndeps = []\ncommands = [["python", "runtests.py"]]'}, RUNTESTS),
        (tox("commands = python -m nose2"), GUESS),  # not installed
        (tox("commands = python gone_tests.py"), GUESS),
        (tox("commands = python setup.py test"), GUESS),
        (tox("commands = pytest {envsitepackagesdir}/a"), GUESS),
        (tox("commands = flake8 tests"), GUESS),
        ({**tox("commands = python gen_tests.py"), "gen_tests.py": ""}, GUESS),
        ({"tox.ini": "[testenv\n\0"}, GUESS),
        ({**tox("commands = python runtests.py"), "go.mod": ""}, "go test ./..."),
        (
            nox('session.install(".")', 'session.run("python", "runtests.py", *session.posargs, env={"A": "1"})'),
            f"A=1 {RUNTESTS}",
        ),
        (nox('session.run("pytest", "-m", MARKER)'), GUESS),
        (
            workflow(
                lint=["ruff check ."],
                build=["pip install -e .", {"run": "python runtests.py | tee log", "env": {"A": "1", "B": "${{ b }}"}}],
                e2e=["pytest e2e"],
            ),
            f"A=1 {RUNTESTS}",
        ),
        ({".gitlab-ci.yml": "test:\n  script:\n    - pip install .\n    - python runtests.py\n"}, RUNTESTS),
        ({**workflow(test=["sh ci/run.sh"]), "ci/run.sh": "echo install first\npytest -q"}, "sh ci/run.sh"),
        ({**workflow(test=["sh ci/run.sh"]), "ci/run.sh": "pip install .\npytest -q"}, GUESS),
        ({**workflow(test=["make ci"]), "Makefile": "ci: unit\nunit:\n\tpytest\n"}, "make ci"),
        ({**workflow(test=["make ci"]), "Makefile": "ci: up\n\tpytest\nup:\n\ttwine upload x\n"}, GUESS),
        (workflow(test=["python runtests.py ${{ matrix.suite }}"]), GUESS),
        (workflow(one=["pytest tests/one"], two=["pytest tests/two"]), GUESS),
        (workflow(test=[{"run": RUNTESTS, "env": {"DATABASE_URL": "postgres://db/a"}}]), GUESS),
        (workflow(test=["make build", RUNTESTS]), GUESS),
        (workflow(test=["npx jasmine"]), GUESS),  # not installed
        (workflow("release", test=[RUNTESTS]), GUESS),
        ({**workflow(test=["npx mocha t/*.js"]), "node_modules/.bin/mocha": ""}, "node_modules/.bin/mocha t/*.js"),
        ({**workflow(test=["mvn -B install"]), "pom.xml": ""}, "mvn -B test"),
    ],
)
def test_what_the_project_says_it_runs_wins_if_it_only_tests_and_can_start_here(project, files, command):
    assert find_check(project.write({**UNITTEST, "runtests.py": "", **files}).root) == command


def test_the_projects_own_environment_is_used_and_the_command_works(project):
    def found_and_run(files):
        command = find_check(project.write(files).root)
        return command, run_check(command, project.root, timeout=60).tests

    run_check("python -m venv --without-pip .venv", project.root, timeout=60)
    assert found_and_run(UNITTEST) == (".venv/bin/python -m unittest discover -s tests", {"test_a.T.test_a": "passed"})
    declared = tox("changedir = tests", "commands = coverage run -m unittest {posargs}")
    assert found_and_run(declared) == (
        "cd tests && ../.venv/bin/python -m unittest",
        {"tests/test_a.T.test_a": "passed"},
    )
