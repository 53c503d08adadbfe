"""The files that run or configure a project's checks, by name.

A row of the table says three things of its files, with `-` for none:

    harness     whether an edit to it is an edit to what runs the checks
    configures  the tool whose settings it holds; `shared` is a file with a section for each of several tools
    commands    the format in which it holds commands

A `*` stands for any start or any end of a name, and case does not matter. Where a tool reads only the first file that
it finds, its files are listed in the order in which it looks.
"""

from mulligan.knowledge.identifiers import has_word, words_of
from mulligan.knowledge.paths import folder_of, name_of
from mulligan.knowledge.shell_words import names

SHARED = "shared"
_TABLE = """
harness  pytest         -           pytest.toml .pytest.toml pytest.ini .pytest.ini
harness  coverage       -           .coveragerc
harness  mypy           -           mypy.ini .mypy.ini
harness  pyright        -           pyrightconfig.json
harness  ruff           -           .ruff.toml ruff.toml
harness  flake8         -           .flake8
harness  pylint         -           pylintrc .pylintrc
harness  -              nox         noxfile.py
harness  -              tox-toml    tox.toml
harness  -              -           conftest.py sitecustomize.py usercustomize.py *.pth runtests.py run_tests.py
harness  -              -           setup.py unittest.cfg nose2.cfg hatch.toml

harness  jest           -           jest.config.*
harness  vitest         -           vitest.config.* vite.config.*
harness  playwright     -           playwright.config.*
harness  mocha          -           .mocharc*
harness  nyc            -           .nycrc* nyc.config.* .c8rc*
harness  tap            -           .taprc
harness  -              -           .borp.yaml .borp.yml biome.json biome.jsonc
-        borp           -           .borp.*
-        biome          -           biome.*
harness  ava            -           ava.config.*
harness  jasmine        -           jasmine.json
harness  eslint         -           eslint.config.* .eslintrc* .eslintignore
-        tsc            -           tsconfig.* jsconfig.json
harness  -              deno        deno.json deno.jsonc
harness  -              -           jest.setup.* jest-setup.* vitest.workspace.* vitest.setup.* setupTests.*
harness  -              -           cypress.config.* karma.conf.* mocha.opts .npmrc bunfig.toml

harness  golangci-lint  -           .golangci.*
-        coverage       -           .testcoverage.* .tarpaulin.toml
harness  coverage       -           tarpaulin.toml
harness  cargo          -           Cargo.toml nextest.toml
harness  -              -           go.mod go.work clippy.toml .clippy.toml

harness  maven          -           pom.xml maven.config
harness  gradle         -           build.gradle build.gradle.kts
harness  testng         -           testng.xml
harness  -              -           settings.gradle settings.gradle.kts gradle.properties
harness  -              -           junit-platform.properties checkstyle.xml

harness  rspec          -           .rspec .rspec-local .simplecov spec_helper.rb rails_helper.rb test_helper.rb
harness  rubocop        -           .rubocop.yml .rubocop_todo.yml
harness  rake           rake        Rakefile
harness  -              -           Gemfile

harness  phpunit        -           phpunit.xml phpunit.dist.xml phpunit.xml.dist
harness  phpstan        -           phpstan.neon phpstan.neon.dist phpstan.dist.neon
harness  psalm          -           psalm.xml psalm.xml.dist
harness  -              composer    composer.json

harness  -              -           CTestCustom.cmake

harness  dotnet         -           Directory.Build.props Directory.Build.targets *.csproj *.runsettings *.sln
-        dotnet         -           .editorconfig .globalconfig
harness  -              -           xunit.runner.json

harness  shared         pyproject   pyproject.toml
harness  shared         tox         tox.ini
harness  shared         -           setup.cfg
harness  shared         npm         package.json
harness  -              make        GNUmakefile makefile Makefile *.mk
harness  -              just        justfile Justfile .justfile
harness  -              task        Taskfile.yml Taskfile.yaml
harness  -              mise        mise.toml .mise.toml
harness  -              pre-commit  .pre-commit-config.yaml
harness  -              lefthook    lefthook.yml
harness  -              jenkins     Jenkinsfile
harness  -              ci          .gitlab-ci.yml .travis.yml azure-pipelines.yml bitbucket-pipelines.yml
harness  -              ci          appveyor.yml .drone.yml
-        -              ci          .woodpecker.yml
-        codecov        -           codecov.* .codecov.*
harness  -              -           codecov.yml .codecov.yml codecov.yaml mulligan.toml
"""
_ROWS = [
    (name, harness, tool, commands)
    for harness, tool, commands, *listed in map(str.split, filter(None, _TABLE.split("\n")))
    for name in listed
]
_HARNESS = {name.lower() for name, harness, _, _ in _ROWS if harness != "-"}
_HARNESS_STARTS = tuple(name[:-1] for name in _HARNESS if name.endswith("*"))
_HARNESS_ENDS = tuple(name[1:] for name in _HARNESS if name.startswith("*"))
CONFIG_FILES = {name.lower(): tool for name, _, tool, _ in _ROWS if tool != "-"}
_TASK_FILES = {name.lower(): commands for name, _, _, commands in _ROWS if commands != "-"}

# What a `*` at the end may stand for in a file whose settings can be read.
_CONFIG_ENDINGS = names("json jsonc js cjs mjs ts cts mts yml yaml toml")
_SHELL_ENDINGS = (".sh", ".bash")
_RUNNER_SCRIPTS = names("test tests runtests run_tests run-tests run_test run-test check verify ci lint")

_WORKFLOW_FOLDERS = ("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/")
_PIPELINES = {"/.circleci/": "config.yml", "/.buildkite/": "pipeline.yml"}
_CHECK_SCRIPT_FOLDERS = (".ci", ".husky", ".githooks")
_SCRIPT_FOLDERS = (*_CHECK_SCRIPT_FOLDERS, "ci", "script", "scripts", "bin", "tools", "hack", "mise-tasks", "tasks")
_CARGO_FOLDER = "/.cargo/"
AGENT_PLUGINS = "/.opencode/plugin"
_HARNESS_FOLDERS = (
    *_WORKFLOW_FOLDERS,
    *_PIPELINES,
    *(f"/{folder}/" for folder in _CHECK_SCRIPT_FOLDERS),
    _CARGO_FOLDER,
    AGENT_PLUGINS,
)
_CLAUDE_SETTINGS = "/.claude/settings"
_COPILOT_HOOKS = "/.github/hooks"  # it reads every JSON file here
_OTHER_HOOK_SETTINGS = (
    *("/.codex/hooks.json", "/.codex/config.toml", "/.gemini/settings.json"),
    *(f"{_COPILOT_HOOKS}/mulligan.json", "/.github/copilot/settings.json", "/.github/copilot/settings.local.json"),
)
_AGENT_SETTINGS = (
    f"{_CLAUDE_SETTINGS}.json",
    f"{_CLAUDE_SETTINGS}.local.json",
    *_OTHER_HOOK_SETTINGS,
    "/opencode.json",
)

_OTHER_BUILD_FILES = names(
    "cmakelists.txt cmakepresets.json meson.build makefile.am build build.bazel .bazelrc build.sbt dune .proverc "
    ".busted behat.yml codeception.yml dart_test.yaml"
)

_BASELINE_WORDS = names("baseline suppressions todo seatbelt")
_BASELINE_ENDINGS = names("json yml yaml xml neon php txt tsv")
_KEEP_BASELINES = names(
    "phpstan psalm phpcs phpmd deptrac rubocop standard mypy basedmypy pyright basedpyright pyrefly ruff flake tsc "
    "detekt checkstyle spotbugs"
)

# Where Mulligan's own policy may be, the first hiding the second.
POLICY_FILES = ("mulligan.toml", "pyproject.toml")
# A folder that holds one of these is a package of its own.
PACKAGE_MANIFESTS = ("Cargo.toml", "package.json", "pyproject.toml", "go.mod", "pom.xml")


def is_harness(path: str) -> bool:
    name, rooted = name_of(path), "/" + path.lower()
    if name in _HARNESS or name.startswith(_HARNESS_STARTS) or name.endswith(_HARNESS_ENDS):
        return True
    if name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json"):
        return True
    if name.removesuffix(".sh").removesuffix(".bash") in _RUNNER_SCRIPTS:
        return True
    return rooted.endswith(_AGENT_SETTINGS) or any(folder in rooted for folder in _HARNESS_FOLDERS)


def describes_a_build(path: str) -> bool:
    """Of a tool whose files no rule reads. Such a file also says which tests there are, and how they run."""
    name = name_of(path)
    return name in _OTHER_BUILD_FILES or name.endswith((".cmake", ".cabal"))


def config_tool(path: str) -> str | None:
    """The tool that a file configures, or `SHARED`."""
    name = name_of(path)
    if tool := _look_up(CONFIG_FILES, name) or CONFIG_FILES.get(f"{name}*"):
        return tool
    if f"/{path}".endswith((f"{_CARGO_FOLDER}config.toml", f"{_CARGO_FOLDER}config")):
        return "cargo"
    stem, _, ending = name.rpartition(".")
    if ending not in _CONFIG_ENDINGS:
        return None
    if stem.startswith("tsconfig.") and ending == "json":  # a variant, such as tsconfig.build.json
        return "tsc"
    return CONFIG_FILES.get(f"{stem}.*") or CONFIG_FILES.get(f"{stem}*")


def task_format(path: str) -> str | None:
    """The format in which a file holds commands, if it holds any."""
    name, rooted = name_of(path), "/" + path
    if name.endswith((".yml", ".yaml")) and any(folder in rooted for folder in _WORKFLOW_FOLDERS):
        return "github"
    if any(rooted.endswith(folder + pipeline) for folder, pipeline in _PIPELINES.items()):
        return "ci"
    if listed := _look_up(_TASK_FILES, name):
        return listed
    if name_of(folder_of(path)) == ".husky" and "." not in name:
        return "husky"
    is_bare_script = "." not in name and name_of(folder_of(path)) in _SCRIPT_FOLDERS
    return "shell" if name.endswith(_SHELL_ENDINGS) or is_bare_script else None


def task_files(form: str) -> tuple[str, ...]:
    """The names under which a tool looks for its file of this format, as they are spelled on disk."""
    return tuple(name for name, _, _, commands in _ROWS if commands == form and "*" not in name)


def baseline_tool(path: str) -> str | None:
    """The checker whose known findings this file lists so that they pass, or `lint` if it does not say which."""
    stem, _, ending = name_of(path).rpartition(".")
    if ending not in _BASELINE_ENDINGS or not has_word(stem, _BASELINE_WORDS):
        return None
    words = words_of("/".join(path.lower().split("/")[-2:]))
    checkers = [word for word in words if word in _KEEP_BASELINES or word.endswith("lint")]
    return checkers[-1].removeprefix("based") if checkers else "lint" if name_of(path) == "baseline.xml" else None


def holds_agent_hooks(path: str) -> bool:
    """Whether an agent CLI reads its hooks from this file, and so Mulligan's."""
    rooted = "/" + path
    is_claudes = _CLAUDE_SETTINGS in rooted and name_of(path).endswith(".json")
    is_copilots = folder_of(rooted).endswith(_COPILOT_HOOKS) and path.endswith(".json")
    return is_claudes or is_copilots or rooted.endswith(_OTHER_HOOK_SETTINGS) or AGENT_PLUGINS in rooted


def _look_up(table: dict[str, str], name: str) -> str | None:
    """By the whole name, or by its ending."""
    _, dot, ending = name.rpartition(".")
    return table.get(name) or table.get(f"*{dot}{ending}")
