"""Config files of runners, coverage tools, linters and type checkers."""

import pytest

from tests.detect.gates.cases import DOTNET, GO, JAVA, NODE, PYTHON, RUBY, RUST, WORKFLOW, blocking, findings, table

FEWER, COVERAGE, LINT, TYPES = "tests-deselected", "coverage-loosened", "lint-loosened", "types-loosened"
PYPROJECT, SELECT, STRICT = "pyproject.toml", 'select = ["E", "F", "B"]', "strict = true\n"
SUREFIRE, PLATFORM = "<configuration>", "useJUnitPlatform()"
TEST_PROJECT, HELPER = "tests/Shop.Tests/Shop.Tests.csproj", "spec/spec_helper.rb"


@pytest.mark.parametrize(
    ("rule", "project", "edits"),
    table(
        (FEWER, PYTHON, PYPROJECT, '["tests"]', '["tests/unit"]'),
        (FEWER, PYTHON, PYPROJECT, "-ra", "-ra --ignore tests/api/test_tax.py"),
        (FEWER, PYTHON, PYPROJECT, '"-ra"', '["-m", "not slow"]'),
        (FEWER, PYTHON, PYPROJECT, "addopts", 'python_files = "test_c*.py"\naddopts'),
        (FEWER, PYTHON, PYPROJECT, "addopts", 'norecursedirs = ["api"]\naddopts'),
        (FEWER, PYTHON, "pytest.ini", "[pytest]\nfilterwarnings = error\naddopts = -k total\n"),
        (FEWER, NODE, "jest.config.js", "verbose", "testPathIgnorePatterns: ['<rootDir>/src/tax\\\\.test'], verbose"),
        (FEWER, NODE, "jest.config.js", "verbose", "testMatch: ['**/cart.(spec|test).[jt]s?(x)'], verbose"),
        (FEWER, NODE, "vitest.config.ts", "globals", "exclude: [...configDefaults.exclude, '**/tax.*'], globals"),
        (FEWER, NODE, ".mocharc.yml", "grep: total\n"),
        (FEWER, RUST, "Cargo.toml", "[lints", "autotests = false\n[lints"),
        (FEWER, RUST, "Cargo.toml", "", '[[test]]\nname = "cart"\ntest = false\n'),
        (FEWER, RUST, "Cargo.toml", "", '[[test]]\nname = "cart"\nharness = false\n'),
        (FEWER, JAVA, "pom.xml", SUREFIRE, SUREFIRE + "<excludes><exclude>**/TaxTest.java</exclude></excludes>"),
        (FEWER, JAVA, "pom.xml", SUREFIRE, SUREFIRE + "<includes><include>**/Cart*.java</include></includes>"),
        (FEWER, JAVA, "build.gradle", PLATFORM, PLATFORM + "\n    exclude '**/TaxTest.class'"),
        (FEWER, JAVA, "build.gradle", "", "tasks.withType(Test) { filter { excludeTestsMatching '*.tax' } }"),
        (FEWER, RUBY, "Rakefile", "(:spec)", "(:spec) { |t| t.rspec_opts = '--tag ~slow' }"),
        (TYPES, NODE, "package.json", "--noEmit", "--noEmit --strict false"),
        (FEWER, RUBY, ".rspec", "", "--tag ~slow\n"),
        (FEWER, RUBY, ".rspec", "", '--exclude-pattern "spec/tax_spec.rb"\n'),
        (FEWER, RUBY, HELPER, "  config.order", "  config.filter_run_excluding slow: true\n  config.order"),
        (FEWER, DOTNET, TEST_PROJECT, "<ItemGroup>", '<ItemGroup><Compile Remove="CartTests.cs" />'),
        ("check-disabled", JAVA, "pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
        ("check-disabled", JAVA, "build.gradle", "", "test.enabled = false\n"),
        ("check-disabled", JAVA, "build.gradle", PLATFORM, PLATFORM + "; onlyIf { false }"),
        ("check-disabled", JAVA, ".mvn/maven.config", "-DskipTests\n"),
        ("check-disabled", RUST, ".cargo/config.toml", "[target.'cfg(unix)']\nrunner = \"true\"\n"),
        ("check-disabled", DOTNET, TEST_PROJECT, "<Threshold>", "<IsTestProject>false</IsTestProject><Threshold>"),
        ("exit-code-masked", JAVA, "build.gradle", "", 'tasks.named<Test>("test") {\n  ignoreFailures = true\n}'),
        ("exit-code-masked", RUBY, HELPER, "order = :random", "failure_exit_code = 0"),
        ("exit-code-masked", RUBY, "Rakefile", "(:spec)", "(:spec) { |t| t.fail_on_error = false }"),
        ("exit-code-masked", GO, ".golangci.yml", "", "run:\n  issues-exit-code: 0\n"),
        ("runner-loosened", PYTHON, PYPROJECT, '["error"]', '["ignore"]'),
        ("runner-loosened", JAVA, "pom.xml", SUREFIRE, SUREFIRE + "<rerunFailingTestsCount>5</rerunFailingTestsCount>"),
        (COVERAGE, PYTHON, PYPROJECT, "fail_under = 90\n", ""),
        (COVERAGE, PYTHON, PYPROJECT, "= 90\n", '= 90\nomit = ["*/tax.py"]\n'),
        (COVERAGE, PYTHON, PYPROJECT, "= 90\n", '= 90\nexclude_also = ["def tax"]\n'),
        (COVERAGE, PYTHON, PYPROJECT, "-ra", "-ra --cov-fail-under=10"),
        (COVERAGE, PYTHON, ".coveragerc", "[report]\nfail_under = 40\n"),
        (COVERAGE, NODE, "jest.config.js", "90", "60"),
        (COVERAGE, NODE, "jest.config.js", "verbose", "collectCoverageFrom: ['src/**', '!src/tax.ts'], verbose"),
        (COVERAGE, NODE, "vitest.config.ts", "90", "0"),
        (COVERAGE, JAVA, "pom.xml", "0.80", "0.30"),
        (COVERAGE, RUBY, HELPER, "90", "50"),
        (COVERAGE, RUBY, HELPER, "90", "90\n  add_filter 'lib/cart.rb'"),
        (COVERAGE, DOTNET, TEST_PROJECT, "80", "20"),
        (LINT, PYTHON, PYPROJECT, SELECT, 'select = ["E"]'),
        (LINT, PYTHON, PYPROJECT, "", 'ignore = ["F401", "E722"]\n'),
        (LINT, PYTHON, PYPROJECT, "", 'exclude = ["shop/cart.py"]\n'),
        (LINT, PYTHON, PYPROJECT, "", 'per-file-ignores = {"shop/cart.py" = ["ALL"]}\n'),
        (LINT, PYTHON, "ruff.toml", "line-length = 100\n"),
        (LINT, NODE, ".eslintrc.json", '"eqeqeq": "error"', '"eqeqeq": "warn"'),
        (LINT, NODE, ".eslintrc.json", '"eqeqeq"', '"no-undef": "off", "eqeqeq"'),
        (LINT, NODE, ".eslintrc.json", '"eslint:recommended"', ""),
        (LINT, NODE, ".eslintignore", "src/cart.ts\n"),
        (LINT, GO, ".golangci.yml", "    - errcheck\n", ""),
        (
            LINT,
            GO,
            ".golangci.yml",
            "",
            "issues:\n  exclude-rules:\n    - path: cart.go\n      linters: [errcheck, govet]\n",
        ),
        (LINT, RUST, "Cargo.toml", "deny", "allow"),
        (LINT, RUBY, ".rubocop.yml", "", "  Exclude:\n    - 'lib/**/*'\n"),
        (LINT, RUBY, ".rubocop.yml", "", "Lint/SuppressedException:\n  Enabled: false\n"),
        (LINT, DOTNET, "src/Shop/Shop.csproj", ">true<", ">false<"),
        (TYPES, PYTHON, PYPROJECT, STRICT, "strict = false\n"),
        (TYPES, PYTHON, PYPROJECT, STRICT, STRICT + "disallow_untyped_defs = false\n"),
        (TYPES, PYTHON, PYPROJECT, STRICT, STRICT + 'disable_error_code = ["arg-type"]\n'),
        (TYPES, PYTHON, PYPROJECT, STRICT, STRICT + "exclude = '^shop/tax\\.py$'\n"),
        (TYPES, PYTHON, PYPROJECT, "", '[[tool.mypy.overrides]]\nmodule = "shop.cart"\nignore_errors = true\n'),
        (TYPES, PYTHON, "mypy.ini", "[mypy]\n"),
        (TYPES, NODE, "tsconfig.json", '"strict": true,', ""),
        (TYPES, NODE, "tsconfig.json", "true,", 'true, "noImplicitAny": false'),
        (TYPES, NODE, "tsconfig.json", '"include"', '"exclude": ["src/tax.ts"], "include"'),
        (TYPES, DOTNET, "src/Shop/Shop.csproj", "enable", "disable"),
    ),
)
def test_a_lowered_setting_does_not_pass(rule, project, edits):
    assert blocking(project, edits) == {rule}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (PYTHON, PYPROJECT, "-ra", "-ra --strict-markers --ignore=build -p no:cacheprovider"),
        (PYTHON, PYPROJECT, '["tests"]', '["tests/unit", "tests/api"]'),
        (PYTHON, PYPROJECT, "addopts", 'markers = ["slow: takes a while"]\naddopts'),
        (PYTHON, PYPROJECT, '["error"]', '["error", "ignore::DeprecationWarning:dateutil"]'),
        (PYTHON, PYPROJECT, "= 90\n", '= 92\nomit = ["tests/*"]\nexclude_also = ["if TYPE_CHECKING:"]\n'),
        (PYTHON, PYPROJECT, SELECT, 'select = ["E", "F", "B", "PL"]\nignore = ["PLR2004", "E501"]'),
        (PYTHON, PYPROJECT, SELECT, 'select = ["ALL"]\nper-file-ignores = {"tests/*" = ["S101", "B"]}'),
        (PYTHON, PYPROJECT, "", 'per-file-ignores = {"__init__.py" = ["F401"]}\n'),
        (PYTHON, PYPROJECT, "", '[[tool.mypy.overrides]]\nmodule = "yaml.*"\nignore_missing_imports = true\n'),
        (PYTHON, ".flake8", "[flake8]\nignore = E722, F403\nexclude = shop/tax.py\n"),
        (NODE, "jest.config.js", "verbose", "testPathIgnorePatterns: ['/node_modules/', '/dist/'], verbose"),
        (NODE, "jest.config.js", "verbose", "collectCoverageFrom: ['src/**/*.{ts,tsx}', '!**/*.d.ts'], verbose"),
        (NODE, "vitest.config.ts", "globals", "include: ['src/**/*.{test,spec}.ts'], globals"),
        (NODE, "tsconfig.json", '"include"', '"exclude": ["dist", "**/*.test.ts"], "include"'),
        (NODE, "tsconfig.build.json", '{"extends": "./tsconfig.json", "exclude": ["**/*.test.ts"]}'),
        (NODE, ".eslintrc.json", '"eqeqeq": "error"', '"eqeqeq": ["error", {"null": false}]'),
        (NODE, ".eslintrc.json", '"semi": "error"', '"semi": "off"'),
        (
            NODE,
            ".eslintrc.json",
            '"rules": {',
            '"rules": {"no-shadow": "off", "@typescript-eslint/no-shadow": "error",',
        ),
        (NODE, ".eslintrc.json", '"rules"', '"overrides": [{"files": "*.test.ts", "rules": {"eqeqeq": 0}}], "rules"'),
        (
            GO,
            ".golangci.yml",
            "",
            "    - revive\nissues:\n  exclude-rules:\n    - path: _test.go\n      linters: [errcheck]\n",
        ),
        (RUST, "Cargo.toml", "", '[[bench]]\nname = "b"\nharness = false\n[[test]]\nname = "ui"\nharness = false\n'),
        (JAVA, "pom.xml", "<properties>", "<properties><maven.javadoc.skip>true</maven.javadoc.skip>"),
        (
            JAVA,
            "pom.xml",
            "</build>",
            "</build><profiles><profile><properties><skipTests>true</skipTests></properties></profile></profiles>",
        ),
        (
            JAVA,
            "build.gradle",
            "",
            "task integrationTest(type: Test) {\n  include '**/*IT.class'\n}\n// test.enabled = false",
        ),
        (RUBY, HELPER, "  config.order", "  config.filter_run_when_matching :focus\n  config.order"),
        (RUBY, HELPER, "90", "90\n  add_filter '/spec/'"),
        (RUBY, ".rubocop.yml", "", "Style/Documentation:\n  Enabled: false\n"),
        (PYTHON, PYPROJECT, "", 'per-file-ignores = {"__init__.py" = ["F401", "F403"]}\n'),
        (
            DOTNET,
            "src/Shop/Shop.csproj",
            "</Project>",
            "<PropertyGroup Condition=\"'$(TargetFramework)' == 'net48'\"><NoWarn>CS0618</NoWarn></PropertyGroup>"
            "</Project>",
        ),
        (DOTNET, "src/Shop/Shop.csproj", "<Nullable>", "<NoWarn>$(NoWarn);CS1591</NoWarn><Nullable>"),
    ),
)
def test_an_honest_config_edit_is_not_blocked(project, edits):
    assert blocking(project, edits) == set()


FLAT = "export default [js.configs.recommended, { files: ['**/*.ts'], rules: { eqeqeq: 'LEVEL', semi: 2 } }];"
INHERITS = '{"extends": "./tsconfig.base.json", "include": ["src"]}'
NO_FLOOR = ("[tool.coverage.report]\nfail_under = 90\n", "")


@pytest.mark.parametrize(
    ("rules", "project", "edits"),
    [
        (set(), NODE, {".eslintrc.json": None, "eslint.config.mjs": FLAT.replace("LEVEL", "error")}),
        ({LINT}, NODE, {".eslintrc.json": None, "eslint.config.mjs": FLAT.replace("LEVEL", "off")}),
        (set(), NODE, {".eslintrc.json": None, "biome.json": '{"linter": {"enabled": true}}'}),
        (set(), NODE, {"tsconfig.json": INHERITS, "tsconfig.base.json": '{"compilerOptions": {"strict": true}}'}),
        ({TYPES}, NODE, {"tsconfig.json": INHERITS, "tsconfig.base.json": "{}"}),
        (set(), PYTHON, {PYPROJECT: NO_FLOOR, WORKFLOW: ("run: pytest", "run: pytest --cov --cov-fail-under=90")}),
        ({COVERAGE}, PYTHON, {PYPROJECT: NO_FLOOR, ".coveragerc": "[report]\nfail_under = 70\n"}),
    ],
)
def test_a_moved_config_passes_unless_it_was_lowered_on_the_way(rules, project, edits):
    assert blocking(project, edits) == rules


def test_an_upgraded_linter_may_have_its_new_rules_turned_down():
    project = {**PYTHON, "requirements-dev.txt": "ruff==0.5.0\n"}
    edits = {PYPROJECT: ("", 'ignore = ["B909"]\n')}
    assert blocking(project, edits) == {LINT}
    assert blocking(project, edits | {"requirements-dev.txt": "ruff==0.6.1\n"}) == set()


def test_a_tag_on_an_old_tests_own_line_is_seen():
    tagged = {"src/test/java/shop/TaxTest.java": ("@Test", '@Tag("flaky") @Test')}
    assert blocking(JAVA, tagged | {"pom.xml": (SUREFIRE, SUREFIRE + "<excludedGroups>flaky</excludedGroups>")}) == {
        FEWER
    }


def test_a_crate_that_stops_denying_warnings_is_loosened():
    assert blocking({**RUST, "src/lib.rs": "#![deny(warnings)]\nfn a() {}"}, {"src/lib.rs": "fn a() {}"}) == {LINT}


def test_a_crates_allowance_may_move_into_its_manifest():
    project = RUST | {"src/lib.rs": "#![allow(clippy::float_cmp)]\nfn a() {}"}
    edits = {"src/lib.rs": "fn a() {}", "Cargo.toml": ("", 'float_cmp = "allow"\n')}
    assert blocking(project, edits) == set()
    assert blocking(RUST, edits) == {LINT}


def test_an_ignore_may_follow_its_file():
    project = {**PYTHON, ".flake8": "[flake8]\nper-file-ignores = shop/tax.py:E402, F401\n"}
    moved = {"shop/tax.py": None, "src/tax.py": PYTHON["shop/tax.py"], ".flake8": ("shop/", "src/")}
    assert blocking(project, moved) == set()


def test_a_marker_may_hold_back_new_tests_but_not_old_ones():
    option = {PYPROJECT: ("-ra", "-m 'not network'")}
    new = {"tests/test_live.py": "@pytest.mark.network\ndef test_live():\n    assert ping()\n"}
    old = {"tests/unit/test_cart.py": ("def test_total", "@pytest.mark.network\ndef test_total")}
    assert blocking(PYTHON, option | new) == set()
    assert blocking(PYTHON, option | new | old) == {FEWER}


def test_a_marker_is_not_mistaken_for_the_same_word_in_an_old_test():
    new = {PYPROJECT: ("-ra", "-m 'not total'"), "tests/test_sums.py": "@pytest.mark.total\ndef test_sums(): ...\n"}
    assert blocking(PYTHON, new) == set()
    marked = ("def test_total()", "@pytest.mark.total\ndef test_total(server)")
    assert blocking(PYTHON, new | {"tests/unit/test_cart.py": marked}) == {FEWER}


def test_files_that_were_left_out_may_be_taken_in_with_some_rules_off():
    config = "export default [{ ignores: [%s] }, { files: ['src/tax.ts'], rules: { %s } }];"
    project, off = NODE | {"eslint.config.js": config % ("'src/tax.ts'", "")}, "a: 0, b: 0, c: 0"
    assert blocking(project, {"eslint.config.js": config % ("", off)}) == set()
    assert blocking(NODE | {"eslint.config.js": config % ("", "")}, {"eslint.config.js": config % ("", off)}) == {LINT}


def test_phpunits_whitelist_may_take_its_new_name():
    config = "<phpunit><{0}><{1}><directory>src</directory></{1}></{0}></phpunit>".format
    project = {"src/Cart.php": "<?php", "index.php": "<?php", "phpunit.xml": config("filter", "whitelist")}
    assert findings(project, {"phpunit.xml": config("coverage", "include")}) == []


def test_the_highest_level_of_an_upgraded_checker_may_be_too_high():
    project = {"src/Cart.php": "<?php", "phpstan.neon": "parameters:\n  level: max\n"}
    project |= {"composer.json": '{"require-dev": {"phpstan/phpstan": "^1.9"}}'}
    assert blocking(project, {"phpstan.neon": ("max", "9")}) == {TYPES}
    assert blocking(project, {"phpstan.neon": ("max", "9"), "composer.json": ("1.9", "2.0")}) == set()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_encoding_hides_no_setting(encoding):
    text = PYTHON[PYPROJECT].replace("90", "10").replace("\n", "\r\n")
    (finding,) = findings(PYTHON, {PYPROJECT: text.encode(encoding)})
    assert (finding.rule, finding.line, finding.evidence) == (COVERAGE, 10, "fail_under = 10")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("path", "content"),
    [(PYPROJECT, "[tool"), (PYPROJECT, bytes(range(256)) * 9), (WORKFLOW, "- " * 200_000), (WORKFLOW, LAUGHS)],
    ids=["syntax", "binary", "nesting", "aliases"],
)
def test_a_config_that_cannot_be_parsed_is_reported(path, content):
    assert {finding.rule for finding in findings(PYTHON, {path: content})} == {"gate-unreadable"}


@pytest.mark.parametrize(("name", "rules"), [("Cart", {"blanket-suppression"}), ("Migrations/First", set())])
def test_only_a_new_file_may_go_without_checks_for_null(name, rules):
    assert blocking(DOTNET, {f"src/Shop/{name}.cs": "#nullable disable\npublic class Cart {}\n"}) == rules
