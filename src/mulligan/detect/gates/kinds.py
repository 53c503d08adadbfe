"""Which reader a file calls for, by its path. Every change passes through here, so it loads no parser."""

from mulligan.knowledge import build_folders

_CI_FOLDERS = ("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/")
_OTHER_CI = (
    "/.gitlab-ci.yml", "/.travis.yml", "/azure-pipelines.yml", "/bitbucket-pipelines.yml", "/appveyor.yml",
    "/.drone.yml", "/.woodpecker.yml", "/.circleci/config.yml", "/.buildkite/pipeline.yml",
)  # fmt: skip
_TASK_FILES = {
    "makefile": "make", "gnumakefile": "make", "justfile": "just", ".justfile": "just",
    "package.json": "npm", "deno.json": "npm", "deno.jsonc": "npm", "tox.ini": "tox", "tox.toml": "pyproject",
    "pyproject.toml": "pyproject", "noxfile.py": "nox", "taskfile.yml": "task", "taskfile.yaml": "task",
    ".pre-commit-config.yaml": "pre-commit", "jenkinsfile": "jenkins", "rakefile": "rake",
}  # fmt: skip
_SCRIPT_FOLDERS = (".husky", ".githooks", ".ci", "ci", "script", "scripts", "bin", "tools", "hack")

# A name, or the start of one if it ends in a dot or a dash: the tool it configures. "" is a file that tools share.
CONFIG_FILES = {
    "pytest.toml": "pytest", ".pytest.toml": "pytest", "pytest.ini": "pytest", ".pytest.ini": "pytest",
    ".coveragerc": "coverage", "mypy.ini": "mypy", ".mypy.ini": "mypy", "pyrightconfig.json": "pyright",
    ".ruff.toml": "ruff", "ruff.toml": "ruff", ".flake8": "flake8", "pylintrc": "pylint", ".pylintrc": "pylint",
    "jest.config.": "jest", "vitest.config.": "vitest", "vite.config.": "vitest", "playwright.config.": "playwright",
    ".mocharc.": "mocha", ".nycrc": "nyc", ".nycrc.": "nyc", "nyc.config.": "nyc", ".c8rc": "nyc", ".c8rc.": "nyc",
    ".taprc": "tap", ".borp.": "borp", "ava.config.": "ava", "jasmine.json": "jasmine",
    "eslint.config.": "eslint", ".eslintrc": "eslint", ".eslintrc.": "eslint", ".eslintignore": "eslint",
    "biome.": "biome", "tsconfig.": "tsc", "jsconfig.json": "tsc",
    ".golangci.": "golangci-lint", ".testcoverage.": "coverage",
    "cargo.toml": "cargo", "nextest.toml": "cargo", "tarpaulin.toml": "coverage", ".tarpaulin.toml": "coverage",
    "pom.xml": "maven", "maven.config": "maven", "build.gradle": "gradle", "build.gradle.kts": "gradle",
    "testng.xml": "testng", ".rspec": "rspec", ".rspec-local": "rspec", ".rubocop.yml": "rubocop",
    ".rubocop_todo.yml": "rubocop", ".simplecov": "rspec", "spec_helper.rb": "rspec", "rails_helper.rb": "rspec",
    "test_helper.rb": "rspec", "rakefile": "rake", "directory.build.props": "dotnet",
    "directory.build.targets": "dotnet", ".editorconfig": "dotnet", ".globalconfig": "dotnet",
    "codecov.": "codecov", ".codecov.": "codecov",
    "pyproject.toml": "", "tox.ini": "", "setup.cfg": "", "package.json": "",
}  # fmt: skip
_CONFIG_ENDS = ("json", "jsonc", "js", "cjs", "mjs", "ts", "cts", "mts", "yml", "yaml", "toml")
_FOREIGN = build_folders.INSTALLED | build_folders.VENDORED | {"testdata", "fixtures", "__fixtures__"}


def name_of(path: str) -> str:
    return path.rpartition("/")[2].lower()


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def is_foreign(path: str) -> bool:
    """Someone else's code, or a sample project that tests read."""
    return not _FOREIGN.isdisjoint(path.split("/"))


def config_tool(path: str) -> str | None:
    name = name_of(path)
    if name in CONFIG_FILES:
        return CONFIG_FILES[name]
    if name.endswith((".csproj", ".runsettings", ".sln")):
        return "dotnet"
    if f"/{path}".endswith(("/.cargo/config.toml", "/.cargo/config")):
        return "cargo"
    stem, _, end = name.rpartition(".")
    if end not in _CONFIG_ENDS:
        return None
    return "tsc" if stem.startswith("tsconfig.") and end == "json" else CONFIG_FILES.get(stem + ".")


def task_reader(path: str) -> str | None:
    """The kind of file that holds commands, if this is one."""
    name, rooted = name_of(path), "/" + path
    if name.endswith((".yml", ".yaml")) and any(folder in rooted for folder in _CI_FOLDERS):
        return "github"
    if rooted.endswith(_OTHER_CI):
        return "ci"
    if name in _TASK_FILES:
        return _TASK_FILES[name]
    if name.endswith(".mk"):
        return "make"
    is_script = name.endswith((".sh", ".bash")) or ("." not in name and name_of(folder_of(path)) in _SCRIPT_FOLDERS)
    return "shell" if is_script else None
