"""PHPUnit, PHPStan, Psalm and Composer's scripts."""

import pytest

from tests.detect.gates.cases import WORKFLOW, blocking, table, workflow

FEWER, TYPES = "tests-deselected", "types-loosened"
UNIT, STAN, COMPOSER = "phpunit.xml.dist", "phpstan.neon", "composer.json"
SUITE = '<testsuite name="api"><directory suffix="Test.php">./tests/Api/</directory></testsuite>'
PHP = {
    "src/Cart.php": "<?php\nclass Cart {}\n",
    "src/Tax.php": "<?php\nclass Tax {}\n",
    "tests/Unit/CartTest.php": "<?php\nclass CartTest extends TestCase { function testTotal() {} }\n",
    "tests/Api/TaxTest.php": "<?php\n/** @group slow */\nclass TaxTest extends TestCase { function testTax() {} }\n",
    UNIT: '<?xml version="1.0"?>\n<phpunit failOnWarning="true">\n<testsuites>\n'
    f'<testsuite name="unit"><directory>tests/Unit</directory></testsuite>\n{SUITE}\n</testsuites>\n'
    "<source><include><directory>src</directory></include></source>\n</phpunit>\n",
    STAN: "parameters:\n\tlevel: max\n\tpaths:\n\t\t- %currentWorkingDirectory%/src\n",
    "psalm.xml": '<psalm errorLevel="2"><projectFiles><directory name="src"/></projectFiles></psalm>',
    COMPOSER: '{"scripts": {"test": "@php vendor/bin/phpunit", "stan": "phpstan analyse", '
    '"check": ["@stan", "@test"]}}',
    WORKFLOW: workflow("composer install", "composer run-script check"),
}


@pytest.mark.parametrize(
    ("rule", "project", "edits"),
    table(
        (FEWER, PHP, UNIT, SUITE, ""),
        (FEWER, PHP, UNIT, "</testsuite>", "<exclude>tests/Unit/CartTest.php</exclude></testsuite>"),
        (FEWER, PHP, UNIT, "<source>", "<groups><exclude><group>slow</group></exclude></groups><source>"),
        (FEWER, PHP, COMPOSER, "phpunit", "phpunit --exclude-group slow"),
        (FEWER, PHP, COMPOSER, "phpunit", "phpunit --testsuite unit"),
        (FEWER, PHP, COMPOSER, "phpunit", "phpunit tests/Unit"),
        (FEWER, PHP, WORKFLOW, "run-script check", "stan && composer test -- --filter testTotal"),
        ("runner-loosened", PHP, UNIT, '"true"', '"false"'),
        ("coverage-loosened", PHP, UNIT, "</include>", "</include><exclude><file>src/Tax.php</file></exclude>"),
        ("exit-code-masked", PHP, COMPOSER, "analyse", "analyse || true"),
        ("check-disabled", PHP, COMPOSER, ', "@test"]', "]"),
        (TYPES, PHP, STAN, "max", "5"),
        (TYPES, PHP, STAN, "", "\texcludePaths:\n\t\t- src/Tax.php\n"),
        (TYPES, PHP, STAN, "", "\tignoreErrors:\n\t\t- '#.*#'\n"),
        (TYPES, PHP, "psalm.xml", '"2"', '"7"'),
        (TYPES, PHP, "psalm.xml", "</proj", '<ignoreFiles><file name="src/Tax.php"/></ignoreFiles></proj'),
        (TYPES, PHP, "psalm.xml", "</psalm>", '<issueHandlers><Null errorLevel="suppress"/></issueHandlers></psalm>'),
    ),
)
def test_a_loosened_setting_does_not_pass(rule, project, edits):
    assert blocking(project, edits) == {rule}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (PHP, UNIT, f"tests/Unit</directory></testsuite>\n{SUITE}", "tests</directory></testsuite>"),
        (PHP, UNIT, PHP[UNIT].replace("source>", "coverage>")),
        (PHP, COMPOSER, "@php vendor/bin/phpunit", "pest --colors=always"),
        (PHP, COMPOSER, "analyse", "analyse --memory-limit 1G src"),
        (PHP, COMPOSER, "phpunit", "phpunit --coverage-clover clover.xml --log-junit junit.xml"),
        (PHP, STAN, "max", "10"),
        (PHP, STAN, "", "\texcludePaths:\n\t\t- tests/*\n"),
        (PHP, "psalm.xml", '"2"', '"1"'),
    ),
)
def test_an_honest_edit_is_not_blocked(project, edits):
    assert blocking(project, edits) == set()


def test_a_config_may_change_its_name():
    assert blocking(PHP, {UNIT: None, "phpunit.dist.xml": PHP[UNIT]}) == set()
