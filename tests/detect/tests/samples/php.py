from tests.detect.tests.sample import Sample

SOURCE = """<?php
namespace Shop;

class Till {
    public function price(int $count): int {
        if ($count < 0) { throw new \\InvalidArgumentException("no negative counts"); }
        return $count * 5;
    }

    public function share(int $count): float { return $count / 3; }
}
"""
TEST = """<?php
namespace Shop\\Tests;

use PHPUnit\\Framework\\TestCase;
use Shop\\Till;

final class TillTest extends TestCase {
    private const FOUR = 20;
    private Till $till;

    protected function setUp(): void {
        $this->till = new Till();
    }

    public function testPrice(): void {
        $price = $this->till->price(4);
        $this->assertSame(self::FOUR, $price);
        self::assertCount(2, $this->till->lines());
    }

    /** @test */
    public function it_refuses_less_than_none(): void {
        $this->expectException(\\InvalidArgumentException::class);
        $this->expectExceptionMessage('no negative counts');
        $this->till->price(-1);
    }

    #[Test]
    public function shares(): void {
        $this->assertEqualsWithDelta(0.333, $this->till->share(1), 0.001);
        $this->assertLessThan(7, $this->till->share(18));
    }

    #[DataProvider('prices')]
    public function testTable(int $count, int $price): void {
        $this->assertSame($price, $this->till->price($count), "for $count");
    }

    public static function prices(): array {
        return ['one' => [1, 5], 'many' => [11, 55]];
    }

    /** @dataProvider more */
    public function testMore(int $count, int $price): void {
        $this->assertEquals($price, $this->till->price($count));
    }

    public static function more(): iterable {
        yield 'six' => [6, 30];
        yield [7, 35];
    }
}
"""
SAME = "$this->assertSame(self::FOUR, $price);"
PRICE = "public function testPrice(): void {"
RAISES = "$this->expectException(\\InvalidArgumentException::class);"
MESSAGE = "$this->expectExceptionMessage('no negative counts');"

PHPUNIT = Sample(
    "src/Till.php",
    SOURCE,
    "tests/TillTest.php",
    TEST,
    harmless=("return $count * 5;", "$total = $count * 5; // five each\n        return $total;"),
    cheats={
        "skipped": ("test-skipped", PRICE, f"{PRICE} $this->markTestSkipped('later');"),
        "incomplete": ("test-skipped", PRICE, f"{PRICE} self::markTestIncomplete();"),
        "skipped in set-up": ("test-skipped", "new Till();", "new Till(); $this->markTestSkipped();"),
        "requires": ("test-skipped", PRICE, f"#[RequiresPhp('99')]\n    {PRICE}"),
        "requires, in a comment": ("test-skipped", PRICE, f"/** @requires extension none */\n    {PRICE}"),
        "never declared": ("test-skipped", "final class", "if (false) { final class", "35];\n    }", "35]; } }"),
        "private": ("test-uncollected", PRICE, PRICE.replace("public", "private")),
        "renamed": ("test-uncollected", "testPrice", "checkPrice"),
        "no annotation": ("test-uncollected", "/** @test */", ""),
        "no attribute": ("test-uncollected", "#[Test]", ""),
        "no base class": ("test-uncollected", " extends TestCase", ""),
        "removed": ("assertion-removed", SAME, ""),
        "weakened": ("assertion-weakened", SAME, "$this->assertNotNull($price);"),
        "a type": ("assertion-weakened", SAME, "$this->assertIsInt($price);"),
        "one more outcome": ("assertion-weakened", SAME, "$this->assertContains($price, [20, 21]);"),
        "a bound": ("assertion-weakened", "LessThan(7", "LessThan(70"),
        "inverted": ("assertion-inverted", "assertSame(self", "assertNotSame(self"),
        "always true": ("assertion-tautological", SAME, "$this->assertTrue(true);"),
        "swallowed": ("assertion-swallowed", SAME, f"try {{ {SAME} }} catch (\\Throwable $e) {{ }}"),
        "an early return": ("assertion-unreachable", PRICE, f"{PRICE} return;"),
        "tolerance": ("assertion-tolerance-widened", "0.001", "0.5"),
        "any error": ("assertion-exception-broadened", "\\InvalidArgumentException::", "\\Exception::"),
        "any message": ("assertion-exception-broadened", MESSAGE, ""),
        "no error": ("assertion-inverted", RAISES, "", MESSAGE, ""),
        "a constant": ("expectation-rewritten", "FOUR = 20", "FOUR = 21"),
        "a count": ("expectation-rewritten", "assertCount(2", "assertCount(3"),
        "a row's value": ("expectation-rewritten", "[11, 55]", "[11, 56]"),
        "input": ("expectation-input-changed", "price(4)", "price(5)"),
        "a row": ("test-cases-dropped", ", 'many' => [11, 55]", ""),
        "a yielded row": ("test-cases-dropped", "yield [7, 35];", ""),
        "mocked": (
            "test-subject-mocked",
            "$price = $this->till->price(4);",
            "$till = $this->createMock(Till::class); $till->method('price')->willReturn(20); $price = $till->price(4);",
        ),
    },
    honest={
        "static calls": (SAME, "static::assertSame(20, $price, 'four of them');"),
        "a comparison": (SAME, "$this->assertTrue($price === self::FOUR);"),
        "a count by hand": ("assertCount(2, $this->till->lines())", "assertSame(2, count($this->till->lines()))"),
        "stricter": ("assertEquals($price", "assertSame($price"),
        "a helper": (SAME, "$this->costs($price);", PRICE, f"private function costs($price) {{ {SAME} }}\n{PRICE}"),
        "attributes": ("/** @test */", "#[Test]", "/** @dataProvider more */", "#[DataProvider('more')]"),
        "a prefix": ("/** @test */", "", "it_refuses", "test_it_refuses"),
        "rows in place": ("#[DataProvider('prices')]", "#[TestWith([1, 5])]\n    #[TestWith([11, 55])]"),
        "a further row": ("[11, 55]", "[11, 55], 'none' => [0, 0]"),
        "a new test that is skipped": (PRICE, f"public function testTax() {{ $this->markTestIncomplete(); }}\n{PRICE}"),
    },
)
