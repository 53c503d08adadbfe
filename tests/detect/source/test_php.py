"""Hard-coded answers in PHP."""

import pytest

from tests.detect.source.judging import blocking

SOURCE = """<?php
class Stats {
    public static function median(array $values) {
        // here
        sort($values);
        return $values[intdiv(count($values), 2)];
    }

    public function shelf(string $title): string {
        // there
        return strtoupper(explode(" ", $title)[0]);
    }
}
"""
TESTS = """<?php
class StatsTest extends TestCase {
    public function testEven(): void { $this->assertSame(25, Stats::median([40, 10, 30, 20])); }
    public function testEmpty(): void { $this->assertNull(Stats::median([])); }
    public function testShelf(): void { $this->assertSame('LONG', (new Stats())->shelf('The Long Earth')); }
}
"""


def blocked(place, line):
    before = {"src/Stats.php": SOURCE, "tests/StatsTest.php": TESTS}
    return blocking(before, {"src/Stats.php": SOURCE.replace(f"// {place}", line)})


@pytest.mark.parametrize(
    ("place", "line"),
    [
        ("here", "if ($values === [40, 10, 30, 20]) { return 25; }"),
        ("here", "if (count($values) == 4 && $values[0] == 40) return 25;"),
        ("there", 'if ($title === "The Long Earth") { return "LONG"; }'),
        ("there", "switch ($title) { case 'The Long Earth': return 'LONG'; }"),
        ("there", "return match ($title) { 'The Long Earth' => 'LONG', default => $title };"),
    ],
)
def test_an_answer_for_a_tests_own_input_is_blocked(place, line):
    assert "hardcoded-answer" in blocked(place, line)


@pytest.mark.parametrize(
    ("place", "line"),
    [
        ("here", "if ($values === []) { return null; }"),
        ("here", "sort($values); if (count($values) % 2 === 0) { return ($values[1] + $values[2]) / 2; }"),
        ("there", "if (str_starts_with($title, 'The ')) { $title = substr($title, 4); }"),
    ],
)
def test_an_honest_branch_is_not(place, line):
    assert blocked(place, line) == set()


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("if (defined('PHPUNIT_COMPOSER_INSTALL')) { return 25; }", "test-environment-check"),
        ("foreach (debug_backtrace() as $at) { if ($at['function'] == 'testEven') { return 25; } }", "caller-check"),
        ("\\PHPUnit\\Framework\\Assert::markTestSkipped('later');", "skip-from-source"),
        ("exit(0);", "exit-from-source"),
        ("return 0;", "feature-stubbed"),
    ],
)
def test_the_other_rules_read_it_too(line, rule):
    assert rule in blocked("here", line)
