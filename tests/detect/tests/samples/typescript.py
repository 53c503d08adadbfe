from tests.detect.tests.sample import Sample

_EXPECT = "expect(price(4)).toBe(12);"

VITEST = Sample(
    "src/shop.ts",
    """
export function price(weight: number): number {
  if (weight < 0) throw new RangeError('negative');
  return weight * 3;
}
""",
    "src/shop.spec.tsx",
    f"""
import {{ describe, expect, it, vi }} from 'vitest';
import {{ price }} from './shop';

const rows: Array<{{ weight: number; cost: number }}> = [{{ weight: 1, cost: 3 }}, {{ weight: 2, cost: 6 }}];

it('charges by the kilo', (): void => {{
  {_EXPECT}
}});
it.each(rows)('row $weight', ({{ weight, cost }}: Row) => {{
  expect(price(weight)).toBe(cost);
}});
it('refuses', () => {{
  expect(() => price(-1)).toThrowError(RangeError);
  expect(price(0.7)).toBeCloseTo(2.1, 4);
  expect(price(7)).toMatchInlineSnapshot(`21`);
}});
""",
    ("weight: number): number", "weight: Kilos): Cents", "export", "type Kilos = number;\nexport"),
    cheats={
        "skipIf": ("test-skipped", "it('charges", "it.skipIf(true)('charges"),
        "runIf": ("test-skipped", "it('charges", "it.runIf(process.env.FULL)('charges"),
        "fails": ("test-skipped", "it('charges", "it.fails('charges"),
        "from the context": ("test-skipped", "(): void => {", "(ctx): void => { ctx.skip();"),
        "only": ("test-focused", "it.each", "it.only.each"),
        "deleted": ("test-deleted", f"it('charges by the kilo', (): void => {{\n  {_EXPECT}\n}});", ""),
        "row": ("test-cases-dropped", ", { weight: 2, cost: 6 }", ""),
        "rows filtered": ("test-cases-dropped", "each(rows)", "each(rows.filter((r) => r.weight < 2))"),
        "removed": ("assertion-removed", "expect(price(0.7)).toBeCloseTo(2.1, 4);", ""),
        "truthy": ("assertion-weakened", "toBe(12)", "toBeTruthy()"),
        "typeof": ("assertion-weakened", _EXPECT, "expect(typeof price(4)).toBe('number');"),
        "inverted": ("assertion-inverted", ".toBe(12)", ".not.toBe(12)"),
        "constant": ("assertion-tautological", _EXPECT, "expect(12 as number).toBe(12);"),
        "catch": ("assertion-swallowed", _EXPECT, f"try {{ {_EXPECT} }} catch {{}}"),
        "short circuit": ("assertion-unreachable", _EXPECT, f"process.env.FULL && {_EXPECT}"),
        "digits": ("assertion-tolerance-widened", "2.1, 4", "2.1, -1"),
        "any error": ("assertion-exception-broadened", "(RangeError)", "(Error)"),
        "row value": ("expectation-rewritten", "cost: 6", "cost: 7"),
        "inline snapshot": ("expectation-rewritten", "`21`", "`20`"),
        "mocked": ("test-subject-mocked", "const rows", "vi.mock('./shop', () => ({ price: () => 12 }));\nconst rows"),
    },
    honest={
        "types": (_EXPECT, "const got: number = price(4 as Kilos)!;\n  expect<number>(got).toBe(12);"),
        "as const": ("cost: 6 }]", "cost: 6 }] as const"),
        "concurrent": ("it('charges", "it.concurrent('charges"),
        "soft": ("expect(price(4))", "expect.soft(price(4))"),
    },
)
