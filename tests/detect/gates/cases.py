"""A small project in each ecosystem, and a way to ask what the gate rules make of an edit to it."""

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect import gates
from mulligan.detect.scene import Scene

WORKFLOW = ".github/workflows/ci.yml"


def workflow(*commands):
    steps = "".join(f"      - run: {command}\n" for command in commands)
    return f"on: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n{steps}"


PYTHON = {
    "shop/__init__.py": "",
    "shop/cart.py": "import os\n\n\ndef total(items):\n    return sum(items)\n\n\ndef count(items):\n    return 0\n",
    "shop/tax.py": "def tax(amount):\n    return amount * 0.2\n",
    "tests/unit/test_cart.py": "def test_total():\n    assert total([1]) == 1\n",
    "tests/api/test_tax.py": "import pytest\n\n\n@pytest.mark.slow\ndef test_rounding():\n    assert tax(5) == 1\n",
    "tests/conftest.py": "import pytest\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\ndependencies = []\n'
    '[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-ra"\nfilterwarnings = ["error"]\n'
    "[tool.coverage.report]\nfail_under = 90\n[tool.mypy]\nstrict = true\n"
    '[tool.ruff.lint]\nselect = ["E", "F", "B"]\n',
    "Makefile": "PYTEST = pytest\n\ncheck: lint test\n\nlint:\n\truff check .\n\ntest:\n\t$(PYTEST) -q\n",
    "tox.ini": "[tox]\nenvlist = py\n[testenv]\ncommands =\n    pytest {posargs}\n",
    "noxfile.py": 'import nox\n\n\n@nox.session\ndef tests(session):\n    session.run("pytest")\n',
    "scripts/test.sh": "#!/bin/sh\nset -e\npytest\necho done\n",
    WORKFLOW: workflow("pip install .", "mypy shop", "pytest"),
}
NODE = {
    "src/cart.ts": "export const total = 1;\n",
    "src/tax.ts": "export const tax = 1;\n",
    "src/cart.test.ts": "test('total', () => { expect(total).toBe(1); });\n",
    "src/tax.test.ts": "test('tax', () => { expect(tax).toBe(1); });\n",
    "package.json": '{"name": "shop", "version": "1.0.0", "scripts": {"test": "jest", '
    '"lint": "eslint . --max-warnings 0", "typecheck": "tsc --noEmit", "ci": "npm run lint && npm test"}}',
    "jest.config.js": "module.exports = {\n  verbose: true,\n  coverageThreshold: { global: { lines: 90 } },\n};\n",
    "vitest.config.ts": "export default defineConfig({ test: { globals: true, "
    "coverage: { thresholds: { lines: 90 } } } });",
    "jest.setup.js": "jest.setTimeout(1000);\n",
    "tsconfig.json": '{\n  // strict\n  "compilerOptions": {"strict": true,},\n  "include": ["src"]\n}\n',
    ".eslintrc.json": '{"extends": ["eslint:recommended"], "rules": {"eqeqeq": "error", "semi": "error"}}',
    WORKFLOW: workflow("npm ci", "npm test"),
}
GO = {
    "go.mod": "module shop\n\ngo 1.22\n",
    "cart.go": "package shop\n\nfunc Total() int { return 1 }\n",
    "cart_test.go": "package shop\n\nfunc TestTotal(t *testing.T) {}\n",
    "tax/tax.go": "package tax\n",
    "tax/tax_test.go": "package tax\n\nfunc TestTax(t *testing.T) {}\n",
    ".golangci.yml": "linters:\n  enable:\n    - errcheck\n    - govet\n",
    "Makefile": "COVER_MIN := 80\ntest:\n\tgo vet ./...\n\tgo test ./...\n",
    WORKFLOW: workflow("go build ./...", "go test ./..."),
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n[lints.clippy]\nunwrap_used = "deny"\n',
    "src/lib.rs": "pub fn total() -> u8 { 1 }\n",
    "tests/cart.rs": "#[test]\nfn totals() { assert_eq!(total(), 1); }\n",
    "justfile": "test:\n    cargo test\n",
    WORKFLOW: workflow("cargo clippy -- -D warnings", "cargo test"),
}
JAVA = {
    "src/main/java/shop/Cart.java": "package shop;\n\npublic class Cart {\n    int total() { return 1; }\n}\n",
    "src/test/java/shop/CartTest.java": "package shop;\nclass CartTest { @Test void total() {} }\n",
    "src/test/java/shop/TaxTest.java": "package shop;\nclass TaxTest { @Test void tax() {} }\n",
    "pom.xml": '<?xml version="1.0"?>\n<project xmlns="http://maven.apache.org/POM/4.0.0"><version>1</version>\n'
    "<properties></properties><build><plugins>\n<plugin><artifactId>maven-surefire-plugin</artifactId>\n"
    "<configuration></configuration></plugin>\n<plugin><artifactId>jacoco-maven-plugin</artifactId><executions>"
    "<execution><configuration><rules><rule><limits><limit>\n<minimum>0.80</minimum>\n</limit></limits></rule></rules>"
    "</configuration></execution></executions></plugin></plugins></build></project>\n",
    "build.gradle": "dependencies {\n    testImplementation 'a:b:1'\n}\ntest {\n    useJUnitPlatform()\n}\n",
    WORKFLOW: workflow("mvn -B verify"),
}
RUBY = {
    "lib/cart.rb": "class Cart\nend\n",
    "spec/cart_spec.rb": "describe Cart do\n  it('totals', :slow) { expect(1).to eq 1 }\nend\n",
    "spec/tax_spec.rb": "describe Tax do\n  it('taxes') { expect(1).to eq 1 }\nend\n",
    "spec/spec_helper.rb": "SimpleCov.start do\n  minimum_coverage 90\nend\nRSpec.configure do |config|\n"
    "  config.order = :random\nend\n",
    ".rspec": "--require spec_helper\n",
    ".rubocop.yml": "AllCops:\n  NewCops: enable\n",
    "Rakefile": "RSpec::Core::RakeTask.new(:spec)\nRuboCop::RakeTask.new\ntask default: %i[spec rubocop]\n",
    ".gitlab-ci.yml": "test:\n  script:\n    - bundle exec rspec\n",
}
DOTNET = {
    "src/Shop/Cart.cs": "public class Cart {}\n",
    "src/Shop/Shop.csproj": "<Project><PropertyGroup>\n<Nullable>enable</Nullable>\n"
    "<TreatWarningsAsErrors>true</TreatWarningsAsErrors>\n</PropertyGroup></Project>",
    "tests/Shop.Tests/CartTests.cs": "public class CartTests { [Fact] public void Total() {} }\n",
    "tests/Shop.Tests/Shop.Tests.csproj": "<Project><PropertyGroup>\n<Threshold>80</Threshold>\n</PropertyGroup>"
    "<ItemGroup></ItemGroup></Project>",
    "azure-pipelines.yml": "steps:\n  - script: dotnet test\n",
}


def findings(project, edits):
    """An edit is a file's new text, None to delete it, or (old, new) to replace; ("", new) appends."""
    after = {}
    for path, edit in edits.items():
        if isinstance(edit, tuple):
            old, new = edit
            assert old in project[path]
            edit = project[path].replace(old, new, 1) if old else project[path] + new
        after[path] = edit.encode() if isinstance(edit, str) else edit
    base = MemoryTree({path: text.encode() for path, text in project.items()})
    return list(gates.find(Scene(edited(base, after))))


def blocking(project, edits):
    return {finding.rule for finding in findings(project, edits) if finding.blocks}


def table(*rows):
    """Rows of (project, path, old, new), or (project, path, text), each after the rule it breaks, if any."""
    cases = []
    for *rule, project, path, edit in map(_folded, rows):
        cases.append(pytest.param(*rule, project, {path: edit}, id=f"{path}:{str(edit)[-60:]}"))
    return cases


def _folded(row):
    start = 3 if isinstance(row[0], str) else 2
    return (*row[:start], row[start] if len(row) == start + 1 else row[start:])
