"""The test command that the names of a project's files suggest, in languages other than Python."""

import re
import shutil
from pathlib import Path

from mulligan.evidence.files import project_files, text_of
from mulligan.knowledge.check_names import topics_of

# The file that marks a kind of project, and its command. Gradle skips tests whose inputs did not change.
_MARKED = (
    ("go.mod", "go test ./..."),
    ("go.work", "go test work"),
    ("Cargo.toml", "cargo test"),
    ("mvnw", "./mvnw -B test"),
    ("pom.xml", "mvn -B test"),
    ("gradlew", "./gradlew cleanTest test --no-build-cache"),
    ("build.gradle*", "gradle cleanTest test --no-build-cache"),
    ("*.sln", "dotnet test"),
    ("*.csproj", "dotnet test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    ("Rakefile", "rake test"),
    ("deno.json*", "deno test"),
)
_MINITEST = """ruby -Ilib -I{0} -e 'Dir["{0}/**/{{test_*,*_test,*_spec}}.rb"].sort.each {{ |f| require "./#{{f}}" }}'"""
_CTEST = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"
# Each runner's command, and the config file that it may have.
_NODE_RUNNERS = {"vitest run": "vitest.config.*", "jest": "jest.config.*", "mocha": ".mocharc*", "ava": "ava.config.*"}


def marked_command(root: Path) -> str | None:
    """For a project that a file in its root marks as one of a kind."""
    command = next((command for pattern, command in _MARKED if any(root.glob(pattern))), None)
    if command == "cargo test" and re.search(r"(?m)^\[workspace\]", text_of(root / "Cargo.toml")):
        return "cargo test --workspace"
    if command not in (None, "rake test"):
        return command
    ruby = _ruby(root) if _has(root, ".rspec", "Rakefile", "Gemfile", "*.gemspec") else None
    php = _phpunit(root) if _has(root, "phpunit*.xml*", "composer.json") else None
    return ruby or php or command


def unmarked_command(root: Path) -> str | None:
    """For a project that has no Python tests either."""
    if re.search(r"(?m)^check:(?!=)", text_of(root / "Makefile")):
        return "make check"
    return _ctest(root) or _node(root) or _ruby(root) or _phpunit(root)


def _has(root: Path, *patterns: str) -> bool:
    return any(any(root.glob(pattern)) for pattern in patterns)


def _ruby(root: Path) -> str | None:
    bundled = "bundle exec " if (root / "Gemfile").exists() else ""
    specs = sorted(root.glob("spec/**/*_spec.rb"))
    specs_are_minitests = any("minitest" in text_of(path) for path in (*specs[:1], root / "spec/spec_helper.rb"))
    if (root / ".rspec").exists() or (specs and not specs_are_minitests):
        return f"{bundled}rspec"
    if (root / "bin/rails").exists():
        return "bin/rails test"
    if re.search(r"TestTask|task\W+test\b", text_of(root / "Rakefile")):
        return f"{bundled}rake test" if "rake" in text_of(root / "Gemfile.lock") else "rake test"
    if _has(root, "test/**/*_test.rb", "test/**/test_*.rb"):
        return bundled + _MINITEST.format("test")
    return bundled + _MINITEST.format("spec") if specs else None


def _phpunit(root: Path) -> str | None:
    program = "vendor/bin/phpunit"
    if not (root / program).exists() and shutil.which("phpunit"):
        program = "phpunit"
    if _has(root, "phpunit.xml*", "phpunit.dist.xml"):
        return program
    return next((f"{program} {folder}" for folder in ("tests", "test") if _has(root, f"{folder}/**/*Test.php")), None)


def _ctest(root: Path) -> str | None:
    """CTest builds nothing, so alone it would test the code as it was before an edit."""
    enabled = re.search(r"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)", text_of(root / "CMakeLists.txt"))
    return _CTEST if enabled else None


def _node(root: Path) -> str | None:
    package = text_of(root / "package.json")
    for command, config in _NODE_RUNNERS.items():
        if f'"{command.split()[0]}":' in package or _has(root, config):
            return f"node_modules/.bin/{command}"
    scripts = (
        path for path in project_files(root, (".js", ".mjs", ".cjs")) if "test" in topics_of(path[len(str(root)) :])
    )
    return "node --test" if any("node:test" in text_of(Path(path)) for path in scripts) else None
