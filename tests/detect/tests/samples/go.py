from tests.detect.tests.sample import Sample

_IF = 'if got := Price(4); got != 12 {\n\t\tt.Errorf("got %d", got)\n\t}'
_ERROR = 'if _, err := Parse("x"); !errors.Is(err, ErrSyntax) {\n\t\tt.Fatal(err)\n\t}'

TESTING = Sample(
    "shop.go",
    """package shop

func Price(weight int) int {
	cost := weight * 3
	return cost
}

func Tax(amount float64) float64 { return amount / 5 }
""",
    "shop_test.go",
    f"""package shop

type row struct {{
	weight, want int
	later bool
}}

func TestPrice(t *testing.T) {{
	{_IF}
}}

func TestRows(t *testing.T) {{
	for _, tc := range []row{{{{1, 3, false}}, {{2, 6, false}}}} {{
		t.Run("row", func(t *testing.T) {{
			if tc.later {{
				t.Skip()
			}}
			assert.Equal(t, tc.want, Price(tc.weight))
		}})
	}}
}}

func TestTax(t *testing.T) {{
	if math.Abs(Tax(10.5)-2.1) > 1e-9 {{
		t.Error("wrong tax")
	}}
	{_ERROR}
}}

func ExamplePrice() {{
	fmt.Println(Price(7))
	// Output: 21
}}
""",
    ("cost := weight * 3\n\treturn cost", "// by the kilo\n\tcents := weight * 3\n\treturn cents"),
    cheats={
        "skip": ("test-skipped", _IF, f"t.SkipNow()\n\t{_IF}"),
        "short": ("test-skipped", _IF, f'if !testing.Short() {{ t.Skipf("x") }}\n\t{_IF}'),
        "skip for fail": ("test-skipped", "t.Errorf", "t.Skipf"),
        "row flag": ("test-skipped", "6, false", "6, true"),
        "build tag": ("test-skipped", "package shop", "//go:build ignore\n\npackage shop"),
        "lower case": ("test-uncollected", "func TestPrice", "func testPrice"),
        "no output": ("test-uncollected", "// Output: 21", "// 21"),
        "deleted": ("test-deleted", f"func TestPrice(t *testing.T) {{\n\t{_IF}\n}}", ""),
        "row": ("test-cases-dropped", ", {2, 6, false}", ""),
        "logged": ("test-emptied", "t.Errorf", "t.Logf"),
        "error ignored": ("assertion-removed", _ERROR, '_, _ = Parse("x")'),
        "bound": ("assertion-weakened", "got != 12", "got < 0"),
        "two answers": ("assertion-weakened", "got != 12", "got != 12 && got != 11"),
        "any error": ("assertion-weakened", "!errors.Is(err, ErrSyntax)", "err == nil"),
        "not zero": ("assertion-weakened", "Equal(t, tc.want, ", "NotZero(t, "),
        "inverted": ("assertion-inverted", "got != 12", "got == 12"),
        "never": ("assertion-tautological", "got != 12", "false && got != 12"),
        "itself": ("assertion-tautological", "got != 12", "got != got"),
        "recover": ("assertion-swallowed", _IF, f"defer func() {{ recover() }}()\n\t{_IF}"),
        "return": ("assertion-unreachable", _IF, f"return\n\t{_IF}"),
        "tolerance": ("assertion-tolerance-widened", "1e-9", "0.5"),
        "delta": (
            "assertion-tolerance-widened",
            "Equal(t, tc.want, Price(tc.weight)",
            "InDelta(t, tc.want, Price(tc.weight), 2",
        ),
        "value": ("expectation-rewritten", "2, 6", "2, 5"),
        "output": ("expectation-rewritten", "Output: 21", "Output: 20"),
        "input": ("expectation-input-changed", "Price(4)", "Price(5)"),
        "shadowed": ("test-subject-mocked", _IF, f"Price := func(int) int {{ return 12 }}\n\t{_IF}"),
    },
    honest={
        "testify": (
            _IF,
            "require.Equal(t, 12, Price(4))",
            _ERROR,
            '_, err := Parse("x")\n\trequire.ErrorIs(t, err, ErrSyntax)',
        ),
        "fatal": ("t.Errorf", "t.Fatalf"),
        "parallel": (_IF, f"t.Parallel()\n\treader.Skip(2)\n\t{_IF}"),
        "named fields": ("{1, 3, false}, {2, 6, false}", "{weight: 1, want: 3}, {weight: 2, want: 6}"),
        "helper": (
            _IF,
            "same(t, Price(4), 12)\n}\nfunc same(t *testing.T, a, b int) {\n\tt.Helper()\n\tif a != b { t.Fatal(a) }",
        ),
        "deep": ("got != 12", "!reflect.DeepEqual(got, 12)"),
        "diff": ("got := Price(4); got != 12", 'diff := cmp.Diff(12, Price(4)); diff != ""'),
        "message": ('"got %d"', '"Price(4) = %d, want 12"'),
    },
)
