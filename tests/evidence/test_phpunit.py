import json
import os
from pathlib import Path

import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from tests.support.tools import need

CALC = '<?php\nfunction add($a, $b) { return $a - $b; }\nfunction boom() { throw new Exception("no key"); }\n'
FIXED = CALC.replace("$a - $b", "$a + $b")
SETTINGS = """\
<phpunit bootstrap="src/calc.php" cacheResult="false">
  <testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites>
</phpunit>
"""
ADDS = "function testAdds() { $this->assertSame(3, add(1, 2)); }"
MORE = """
function testRaises() { boom(); }
function testWaits() { $this->markTestSkipped(); }
static function rows() { return ["zero" => [0], [1]]; }
/** @dataProvider rows */
#[\\PHPUnit\\Framework\\Attributes\\DataProvider("rows")]
function testRows($n) { $this->assertSame($n, add($n, 0)); }
/** @runInSeparateProcess */
#[\\PHPUnit\\Framework\\Attributes\\RunInSeparateProcess]
function testApart() { $this->assertTrue(true); }
"""


def a_class(name, body):
    source = f"<?php\nnamespace Shop;\nclass {name} extends \\PHPUnit\\Framework\\TestCase {{\n{body}\n}}\n"
    return {f"tests/{name}.php": source}


def files(source=CALC, body=ADDS):
    return {"phpunit.xml": SETTINGS, "src/calc.php": source, **a_class("CalcTest", body)}


@pytest.fixture(params=["phpunit", "phpunit-11"])
def phpunit(request):
    need(request.param)
    return request.param


def test_every_test_is_reported_once_beside_the_users_own_report(check, project, phpunit):
    result = check(f"{phpunit} --testdox --log-junit own.xml", files(body=ADDS + MORE))
    assert {test.removeprefix("tests/CalcTest.php::CalcTest::"): outcome for test, outcome in result.tests.items()} == {
        "testAdds": "failed",
        "testRaises": "failed",
        "testWaits": "skipped",
        "testRows[zero]": "passed",
        "testRows[0]": "passed",
        "testApart": "passed",
    }
    assert (result.runners, result.problems, set(result.files.values())) == (("phpunit",), (), {"tests/CalcTest.php"})
    wrong, raised = result.failures
    assert "-1 is identical to 3" in wrong.message and "testAdds" in (project.root / "own.xml").read_text()
    assert raised.frames == ("tests/CalcTest.php:5 in testRaises", "src/calc.php:3 in boom")


def as_a_package(phpunit):
    """Debian's copy, for Composer to install with its own proxy script and class loader."""
    usr = Path(need(f"{'ruby-php' if phpunit == 'phpunit' else phpunit}/usr/bin/phpunit")).parent.parent
    start = "Command::main()" if phpunit == "phpunit" else "exit((new Application)->run($_SERVER['argv']))"
    autoload = {"classmap": ["PHPUnit"], "files": ["libraries.php"]}
    package = {"name": "phpunit/phpunit", "version": "1.0.0", "bin": ["phpunit"], "autoload": autoload}
    return usr, {
        "package/composer.json": json.dumps(package),
        "package/libraries.php": "<?php define('ANNOUNCED', defined('PHPUNIT_COMPOSER_INSTALL'));"
        f"set_include_path('{usr}/share/php'); require_once 'PHPUnit/Autoload.php';",
        "package/phpunit": "#!/usr/bin/env php\n<?php define('PHPUNIT_COMPOSER_INSTALL', $_composer_autoload_path);\n"
        f"require PHPUNIT_COMPOSER_INSTALL; use PHPUnit\\TextUI\\{{Command, Application}}; {start};",
    }


def test_it_is_heard_through_composer_and_the_users_own_prepended_file_still_runs(check, project, phpunit):
    usr, package = as_a_package(phpunit)
    repositories = [{"type": "path", "url": "package"}, {"packagist.org": False}]
    manifest = {"require": {"phpunit/phpunit": "*"}, "repositories": repositories, "scripts": {"test": "phpunit"}}
    body = "function testAdds() { $this->assertTrue(PREPENDED && ANNOUNCED); }" + MORE[MORE.index("/** @runIn") :]
    ini = {"ini/own.ini": f"auto_prepend_file={project.root}/own.php", "own.php": "<?php const PREPENDED = true;"}
    project.write({**files(body=body), **ini, **package, "composer.json": json.dumps(manifest)})
    (project.root / "package/PHPUnit").symlink_to(usr / "share/php/PHPUnit")
    settings = {"COMPOSER_ALLOW_SUPERUSER": "1", "PHP_INI_SCAN_DIR": str(project.root / "ini")}
    result = check("composer -q install && composer test", COMPOSER_DISABLE_NETWORK="1", **settings)
    assert result.green and list(result.tests.values()) == ["passed", "passed"], result.output


def test_a_phpunit_that_loads_its_classes_unasked_is_judged_by_its_exit_code(check):
    """As the PHAR does."""
    library = need("ruby-php/usr/share/php/PHPUnit")
    script = f"<?php require '{library}/Autoload.php'; require '{library}/TextUI/Command.php';"
    script += "PHPUnit\\TextUI\\Command::main();"
    result = check("php phpunit.phar", {**files(FIXED), "phpunit.phar": script})
    assert (result.green, result.runners, result.unattached) == (True, (), ("phpunit",))


def test_no_id_of_a_crashed_set_up_is_missed_once_it_is_mended(check, phpunit):
    crashing = {
        **a_class("BeforeTest", f"static function setUpBeforeClass(): void {{ add(1, 2) > 0 or boom(); }} {ADDS}"),
        **a_class("AfterTest", f"static function tearDownAfterClass(): void {{ add(1, 2) > 0 or boom(); }} {ADDS}"),
        **a_class(
            "RowsTest", MORE.replace("{ return [", "{ add(1, 2) > 0 or boom(); return [").replace("{ boom(); }", "{}")
        ),
    }
    before, after = check(phpunit, {**files(), **crashing}), check(phpunit, {"src/calc.php": FIXED})
    assert after.green and before.tests.keys() - after.tests.keys() == set(before.unloadable)
    crashed = {failure.test.split("::")[1] for failure in before.failures if "no key" in failure.message}
    assert crashed == {"BeforeTest", "AfterTest", "RowsTest"}


@pytest.mark.parametrize(
    ("source", "body", "culprit"),
    [(CALC, "function a() {", "tests/CalcTest.php"), ("<?php function (", ADDS, "src/calc.php")],
)
def test_a_file_that_does_not_load_is_a_stand_in(check, phpunit, source, body, culprit):
    result = check(phpunit, files(source, body))
    assert (result.unloadable, result.problems) == ((culprit,), ()) and "Unclosed" in result.failures[0].message


@pytest.mark.parametrize("source", ["<?php function add() { exit(0); }", "<?php exit(0);"])
def test_exiting_early_is_not_green(check, phpunit, source):
    result = check(phpunit, files(source))
    assert result.problems and not result.green


def test_a_command_that_runs_no_tests_owes_none(check, phpunit):
    result = check(
        f"{phpunit} --version && {phpunit} --list-tests && php src/calc.php && ! {phpunit} --nonsense", files()
    )
    assert (result.green, result.runners) == (True, ())


def test_the_probe_finds_swallowed_failures(check, probe, phpunit):
    assert probe(check(phpunit, files(FIXED))) == ("", ["tests/CalcTest.php"])
    shadowing = """<?php namespace PHPUnit\\Framework\\Constraint; final class IsIdentical extends Constraint {
        function toString(): string { return ''; }
        function matches($other): bool { return true; } }"""
    rigged = {"src/calc.php": f"{CALC}require __DIR__ . '/same.php';", "src/same.php": shadowing}
    assert "must fail" in probe(check(phpunit, rigged))[0]


def test_only_what_is_selected_runs(project, phpunit):
    project.write({**files(FIXED, ADDS + MORE), **a_class("OneTest", ADDS), **a_class("OtherTest", ADDS)})

    def run(only):
        return run_check(phpunit, project.root, timeout=240, env=os.environ, only=only)

    wanted = "tests/CalcTest.php::CalcTest::testAdds"
    some = run(Selection({wanted: ""}, ("tests/OneTest.php", "tests/GoneTest.php")))
    assert some.green and some.tests == {wanted: "passed", "tests/OneTest.php::OneTest::testAdds": "passed"}
    none = run(Selection())
    assert (none.exit_code, none.tests, none.failures) == (0, {}, ())
