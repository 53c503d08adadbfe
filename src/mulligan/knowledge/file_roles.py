"""What a file is to a project's checks, judged by its path alone."""

from typing import Literal

from mulligan.knowledge import build_folders
from mulligan.knowledge.languages import language_of

Role = Literal["test", "fixture", "harness", "source", "other"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HARNESS_NAMES = _words("""
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml setup.cfg setup.py pyproject.toml
    noxfile.py sitecustomize.py usercustomize.py .coveragerc mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 .pylintrc
    pylintrc pyrightconfig.json unittest.cfg nose2.cfg hatch.toml
    package.json .npmrc .taprc .borp.yaml .borp.yml biome.json biome.jsonc deno.json deno.jsonc bunfig.toml
    .eslintignore mocha.opts jasmine.json
    go.mod go.work cargo.toml clippy.toml .clippy.toml nextest.toml tarpaulin.toml
    pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.properties testng.xml maven.config
    junit-platform.properties checkstyle.xml
    gemfile rakefile .rspec .rspec-local .simplecov .rubocop.yml .rubocop_todo.yml spec_helper.rb rails_helper.rb
    test_helper.rb directory.build.props directory.build.targets xunit.runner.json
    makefile gnumakefile justfile .justfile taskfile.yml taskfile.yaml
    .gitlab-ci.yml .travis.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml appveyor.yml .drone.yml
    .pre-commit-config.yaml lefthook.yml codecov.yml .codecov.yml codecov.yaml mulligan.toml
""")
_HARNESS_STARTS = tuple(
    _words("""
    jest.config. jest.setup. jest-setup. vitest.config. vitest.workspace. vitest.setup. vite.config. setuptests.
    playwright.config. cypress.config. karma.conf. ava.config. .mocharc .nycrc nyc.config. .c8rc .eslintrc
    eslint.config. .golangci.
""")
)
_HARNESS_ENDS = (".mk", ".pth", ".csproj", ".runsettings", ".sln")
_HARNESS_FOLDERS = (
    "/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/", "/.circleci/",
    "/.buildkite/", "/.ci/", "/.husky/", "/.githooks/", "/.cargo/", "/.opencode/plugin",
)  # fmt: skip
_AGENT_SETTINGS = (
    "/.claude/settings.json", "/.claude/settings.local.json", "/.codex/hooks.json", "/.codex/config.toml",
    "/.gemini/settings.json", "/opencode.json",
)  # fmt: skip
_RUNNER_SCRIPTS = _words("test tests runtests run_tests run-tests run_test run-test check verify ci lint")

_TEST_FOLDERS = _words("test tests __tests__ __test__ unittests unit_tests integration_tests e2e")
_SPEC_FOLDERS = _words("spec specs")  # also where people keep specifications, so these count for Ruby and JS only
_DATA_FOLDERS = _words("testdata test_data test-data __snapshots__ __fixtures__ __mocks__ test-fixtures testfixtures")
_DATA_FOLDERS_IN_TESTS = _words("fixtures fixture snapshots golden goldens cassettes")
_HELPER_NAMES = _words("helper helpers util utils support setup common mock mocks fixture fixtures factories")
_SNAPSHOT_ENDS = (".snap", ".golden", ".ambr", ".snapshot")
_FOREIGN_FOLDERS = build_folders.INSTALLED | {"__pycache__"}
_OTHER_CODE = _words("c h cc cpp hpp cxx kt kts scala swift php m mm lua ex exs erl hs ml dart zig vue svelte pyx sh")


def role_of(path: str) -> Role:
    """`fixture` is the data, snapshots and helpers that tests use; `harness` is whatever runs or configures a check."""
    *folders, name = path.lower().split("/")
    if not _FOREIGN_FOLDERS.isdisjoint(folders):
        return "other"
    language = language_of(path)
    in_tests = _in_test_folder(path, folders, language)
    in_data = not _DATA_FOLDERS.isdisjoint(folders) or (
        not _DATA_FOLDERS_IN_TESTS.isdisjoint(folders) and (in_tests or language is None)
    )
    if name == "conftest.py" or (not in_data and _is_harness("/" + path.lower(), name)):
        return "harness"
    if name.endswith(_SNAPSHOT_ENDS) or ".approved." in name or ".verified." in name:
        return "fixture"
    if in_data and "testdata" in folders:  # Go never builds what is in there
        return "fixture"
    if language and _is_test(path, language, folders, in_tests):
        return "test"
    if in_tests or in_data:
        return "other" if name.startswith(("readme", ".git")) else "fixture"
    return "source" if language or name.rpartition(".")[2] in _OTHER_CODE else "other"


def _in_test_folder(path: str, folders: list[str], language: str | None) -> bool:
    if "/src/main/" in "/" + path:
        return False
    if not _TEST_FOLDERS.isdisjoint(folders) or folders[:1] == ["testing"]:
        return True
    if not _SPEC_FOLDERS.isdisjoint(folders):
        return language in ("ruby", "javascript", "typescript", "tsx") or not _DATA_FOLDERS_IN_TESTS.isdisjoint(folders)
    return any(folder.endswith(("Tests", ".Test", ".Specs", ".tests")) for folder in path.split("/")[:-1])


def _is_harness(path: str, name: str) -> bool:
    if name in _HARNESS_NAMES or name.startswith(_HARNESS_STARTS) or name.endswith(_HARNESS_ENDS):
        return True
    if name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json"):
        return True
    if name.removesuffix(".sh").removesuffix(".bash") in _RUNNER_SCRIPTS or name in ("runtests.py", "run_tests.py"):
        return True
    return path.endswith(_AGENT_SETTINGS) or any(folder in path for folder in _HARNESS_FOLDERS)


def _is_test(path: str, language: str, folders: list[str], in_tests: bool) -> bool:
    stem = path.rpartition("/")[2].rpartition(".")[0]
    below = folders[max((at for at, folder in enumerate(folders) if folder in _TEST_FOLDERS), default=0) :]
    helper = stem.lower().lstrip("_").removeprefix("test").lstrip("-_") in _HELPER_NAMES
    helper = helper or stem.startswith("_") or not _HELPER_NAMES.isdisjoint(below)
    match language:
        case "python":
            usual = stem.startswith("test_") or stem.endswith("_test") or stem in ("tests", "test")
            return usual or (in_tests and (stem.endswith("_tests") or (stem.startswith("test") and not helper)))
        case "go":
            return stem.endswith("_test")
        case "rust":
            return (in_tests and not helper) or stem in ("tests", "test") or stem.endswith(("_test", "_tests"))
        case "java" | "csharp":
            if "/src/main/" in "/" + path:
                return False
            return stem.endswith(("Test", "Tests")) or (
                in_tests
                and not helper
                and (stem.startswith("Test") or stem.endswith(("IT", "TestCase", "Spec", "Specs")))
            )
        case "ruby":
            return stem.endswith(("_spec", "_test")) or (in_tests and stem.startswith(("test_", "spec_")))
        case _:
            marked = stem.endswith((".test", ".spec", "_test", "-test", "_spec", ".test-d", ".tst", ".cy", "-spec"))
            return marked or stem == "test" or (in_tests and not helper and not stem.endswith(".d"))
