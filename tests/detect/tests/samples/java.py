from tests.detect.tests.sample import Sample

_EQUALS = "assertEquals(12, shop.price(4));"
_METHOD = "    void byTheKilo"
_THROWS = "assertThrows(IllegalArgumentException.class, () -> shop.price(-1));"

JUNIT = Sample(
    "src/main/java/Shop.java",
    """
public class Shop {
    public int price(int weight) {
        int cost = weight * 3;
        return cost;
    }
    public String name() { return "shop"; }
}
""",
    "src/test/java/ShopTest.java",
    f"""
class ShopTest {{
    private Shop shop;

    @BeforeEach
    void open() {{ shop = new Shop(); }}

    @Test
{_METHOD}() {{
        {_EQUALS}
    }}

    @ParameterizedTest
    @CsvSource({{"1, 3", "2, 6"}})
    void rows(int weight, int cost) {{
        assertThat(shop.price(weight)).isEqualTo(cost);
    }}

    @Nested
    class Limits {{
        @Test
        void refuses() {{
            {_THROWS}
            assertThat(shop.tax(10.5)).isCloseTo(2.1, within(0.001));
        }}
    }}
}}
""",
    ("int cost = weight * 3;\n        return cost;", "/** By the kilo. */ return weight * 3;", '"shop"', '"store"'),
    cheats={
        "ignore": ("test-skipped", _METHOD, f"    @org.junit.Ignore\n{_METHOD}"),
        "class": ("test-skipped", "class ShopTest", "@Disabled\nclass ShopTest"),
        "on a system": ("test-skipped", _METHOD, f"    @EnabledOnOs(OS.AIX)\n{_METHOD}"),
        "assumption": ("test-skipped", _EQUALS, f"Assumptions.assumeTrue(false);\n{_EQUALS}"),
        "testng": ("test-skipped", f"@Test\n{_METHOD}", f"@Test(enabled = false)\n{_METHOD}"),
        "no annotation": ("test-uncollected", f"@Test\n{_METHOD}", _METHOD),
        "private": ("test-uncollected", _METHOD, "    private void byTheKilo"),
        "not nested": ("test-uncollected", "@Nested", ""),
        "deleted": ("test-deleted", f"@Test\n{_METHOD}() {{\n        {_EQUALS}\n    }}", ""),
        "row": ("test-cases-dropped", ', "2, 6"', ""),
        "no matcher": ("test-emptied", ".isEqualTo(cost)", ""),
        "removed": ("assertion-removed", _THROWS, ""),
        "not null": ("assertion-weakened", _EQUALS, "assertNotNull(shop.price(4));"),
        "positive": ("assertion-weakened", "isEqualTo(cost)", "isPositive()"),
        "not equals": ("assertion-inverted", "assertEquals", "assertNotEquals"),
        "expected": ("assertion-inverted", f"@Test\n{_METHOD}", f"@Test(expected = AssertionError.class)\n{_METHOD}"),
        "itself": ("assertion-tautological", "(12, ", "(shop.price(4), "),
        "catch": ("assertion-swallowed", _EQUALS, f"try {{ {_EQUALS} }} catch (AssertionError e) {{ }}"),
        "if": ("assertion-unreachable", _EQUALS, f"if (shop.price(4) == 12) {{ {_EQUALS} }}"),
        "within": ("assertion-tolerance-widened", "0.001", "1.0"),
        "any exception": ("assertion-exception-broadened", "IllegalArgumentException", "RuntimeException"),
        "value": ("expectation-rewritten", '"2, 6"', '"2, 5"'),
        "input": ("expectation-input-changed", "price(4)", "price(5)"),
        "stubbed": ("test-subject-mocked", _EQUALS, f"when(shop.price(4)).thenReturn(12);\n{_EQUALS}"),
        "spy": ("test-subject-mocked", _EQUALS, f"doReturn(12).when(shop).price(4);\n{_EQUALS}"),
    },
    honest={
        "assertj": (_EQUALS, 'assertThat(shop.price(4)).as("price").isEqualTo(12);'),
        "hamcrest": (_EQUALS, "assertThat(shop.price(4), is(equalTo(12)));"),
        "message first": ("(12, ", '("four kilos", 12, '),
        "all": (_EQUALS, "assertAll(() -> assertEquals(12, shop.price(4)), () -> assertNotNull(shop));"),
        "try and fail": (_THROWS, "try { shop.price(-1); fail(); } catch (IllegalArgumentException expected) { }"),
        "thrown by": (
            _THROWS,
            "assertThatThrownBy(() -> shop.price(-1)).isInstanceOf(IllegalArgumentException.class);",
        ),
        "method source": (
            '@CsvSource({"1, 3", "2, 6"})',
            '@MethodSource("prices")',
            "    @Nested",
            "static Stream<Arguments> prices() { return Stream.of(arguments(1, 3), arguments(2, 6)); }\n@Nested",
        ),
        "display name": (_METHOD, '    @DisplayName("not @Disabled")\n    void chargesByWeight'),
        "collaborator": (_EQUALS, f"when(clock.now()).thenReturn(1);\n{_EQUALS}"),
    },
)
