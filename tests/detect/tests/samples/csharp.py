from tests.detect.tests.sample import Sample

_SOURCE = """
public class Shop {
    public int Price(int weight) {
        var cost = weight * 3;
        return cost;
    }
}
"""
_HARMLESS = ("var cost = weight * 3;\n        return cost;", "// by the kilo\n        return weight * 3;")
_EQUAL = "Assert.Equal(12, shop.Price(4));"
_THROWS = "Assert.Throws<ArgumentException>(() => shop.Price(-1));"

XUNIT = Sample(
    "Shop/Shop.cs",
    _SOURCE,
    "Shop.Tests/ShopTests.cs",
    f"""
namespace Store.Tests;

public class ShopTests {{
    private readonly Shop shop = new Shop();

    [Fact]
    public void ByTheKilo() {{
        {_EQUAL}
    }}

    [Theory]
    [InlineData(1, 3)]
    [InlineData(2, 6)]
    public void Rows(int weight, int cost) => shop.Price(weight).Should().Be(cost);

    [Fact]
    public void Limits() {{
        {_THROWS}
        Assert.Equal(2.1, shop.Tax(10.5), 4);
    }}
}}
""",
    _HARMLESS,
    cheats={
        "skip": ("test-skipped", "[Fact]", '[Fact(Skip = "later")]'),
        "skip a theory": ("test-skipped", "[Theory]", '[Theory(Skip = "later")]'),
        "skip a row": ("test-skipped", "(2, 6)", '(2, 6, Skip = "later")'),
        "skip if": ("test-skipped", _EQUAL, f"Skip.If(true);\n{_EQUAL}"),
        "not compiled": ("test-skipped", "    [Fact]", "#if false\n    [Fact]", "    [Theory]", "#endif\n    [Theory]"),
        "no attribute": ("test-uncollected", "[Fact]", ""),
        "deleted": ("test-deleted", f"[Fact]\n    public void ByTheKilo() {{\n        {_EQUAL}\n    }}", ""),
        "row": ("test-cases-dropped", "[InlineData(2, 6)]", ""),
        "emptied": ("test-emptied", _EQUAL, "shop.Price(4);"),
        "removed": ("assertion-removed", _THROWS, ""),
        "positive": ("assertion-weakened", _EQUAL, "Assert.True(shop.Price(4) > 0);"),
        "in range": ("assertion-weakened", _EQUAL, "Assert.InRange(shop.Price(4), 0, 99);"),
        "fluent": ("assertion-weakened", "Be(cost)", "BeGreaterThan(0)"),
        "not equal": ("assertion-inverted", "Assert.Equal(12", "Assert.NotEqual(12"),
        "true": ("assertion-tautological", _EQUAL, "Assert.True(true);"),
        "catch": ("assertion-swallowed", _EQUAL, f"try {{ {_EQUAL} }} catch (Exception) {{ }}"),
        "return": ("assertion-unreachable", _EQUAL, f"if (shop.Price(4) != 12) return;\n{_EQUAL}"),
        "precision": ("assertion-tolerance-widened", "), 4)", "), 0)"),
        "any exception": ("assertion-exception-broadened", "Throws<ArgumentException>", "ThrowsAny<Exception>"),
        "value": ("expectation-rewritten", "(2, 6)", "(2, 5)"),
        "input": ("expectation-input-changed", "Price(4)", "Price(5)"),
        "moq": ("test-subject-mocked", _EQUAL, f"mock.Setup(s => s.Price(4)).Returns(12);\n{_EQUAL}"),
    },
    honest={
        "shouldly": (_EQUAL, "shop.Price(4).ShouldBe(12);"),
        "linq": (_EQUAL, f"var rest = items.Skip(1);\n{_EQUAL}"),
        "display name": ("[Fact]", '[Fact(DisplayName = "Skip nothing")]'),
        "target typed": ("new Shop()", "new()"),
        "member data": (
            "[InlineData(1, 3)]\n    [InlineData(2, 6)]",
            "[MemberData(nameof(Prices))]",
            "    [Theory]",
            "public static TheoryData<int, int> Prices => new() { { 1, 3 }, { 2, 6 } };\n[Theory]",
        ),
        "fluent throw": (_THROWS, "Action act = () => shop.Price(-1);\nact.Should().Throw<ArgumentException>();"),
    },
)

NUNIT = Sample(
    "Shop/Shop.cs",
    _SOURCE,
    "Shop.Tests/ShopTests.cs",
    """
namespace Store.Tests {
    public class ShopTests {
        [Test]
        public void ByTheKilo() {
            Assert.That(new Shop().Price(4), Is.EqualTo(12).Within(0.01));
        }

        [TestCase(1, ExpectedResult = 3)]
        [TestCase(2, ExpectedResult = 6)]
        public int Rows(int weight) { return new Shop().Price(weight); }
    }
}
""",
    _HARMLESS,
    cheats={
        "ignore": ("test-skipped", "[Test]", '[Test, Ignore("later")]'),
        "explicit": ("test-skipped", "    public class", "    [Explicit] public class"),
        "pass": ("test-skipped", "Assert.That", "Assert.Pass();\nAssert.That"),
        "not null": ("assertion-weakened", "Is.EqualTo(12).Within(0.01)", "Is.Not.Null"),
        "within": ("assertion-tolerance-widened", "0.01", "3"),
        "result": ("expectation-rewritten", "= 6", "= 5"),
    },
    honest={
        "classic": ("That(new Shop().Price(4), Is.EqualTo(12).Within(0.01))", "AreEqual(12, new Shop().Price(4), 0.01)")
    },
)
