from tests.detect.tests.sample import Sample

_EQ = "assert_eq!(price(4), Ok(12));"
_FN = "    fn by_the_kilo"

CARGO = Sample(
    "src/shop.rs",
    """
pub fn price(weight: i32) -> Result<i32, Error> {
    let cost = weight * 3;
    Ok(cost)
}
""",
    "src/lib.rs",
    f"""
mod shop;

#[cfg(test)]
mod tests {{
    use super::shop::*;

    #[test]
{_FN}() {{
        {_EQ}
    }}

    #[test]
    fn rows() {{
        for (weight, cost) in [(1, 3), (2, 6)] {{
            assert_eq!(price(weight).unwrap(), cost, "for {{}}", weight);
        }}
        assert!((tax(10.5) - 2.1).abs() < 1e-9);
    }}

    #[rstest]
    #[case(7, 21)]
    #[case(8, 24)]
    fn cases(#[case] weight: i32, #[case] cost: i32) {{
        assert!(price(weight) == Ok(cost));
    }}

    #[test]
    #[should_panic(expected = "overflow")]
    fn too_heavy() {{
        price(i32::MAX);
    }}
}}
""",
    ("let cost = weight * 3;\n    Ok(cost)", "// by the kilo\n    Ok(weight * 3)", "pub fn", "#[inline]\npub fn"),
    cheats={
        "ignore": ("test-skipped", _FN, f"    #[ignore]\n{_FN}"),
        "cfg_attr": ("test-skipped", _FN, f"    #[cfg_attr(test, ignore)]\n{_FN}"),
        "never built": ("test-skipped", _FN, f"    #[cfg(any())]\n{_FN}"),
        "behind a feature": ("test-skipped", "#[cfg(test)]", '#[cfg(all(test, feature = "slow"))]'),
        "no attribute": ("test-uncollected", f"    #[test]\n{_FN}", _FN),
        "deleted": ("test-deleted", f"    #[test]\n{_FN}() {{\n        {_EQ}\n    }}", ""),
        "row": ("test-cases-dropped", ", (2, 6)", ""),
        "case": ("test-cases-dropped", "    #[case(8, 24)]\n", ""),
        "emptied": ("test-emptied", _EQ, "let _ = price(4);"),
        "is ok": ("assertion-weakened", _EQ, "assert!(price(4).is_ok());"),
        "any value": ("assertion-weakened", _EQ, "assert!(matches!(price(4), Ok(_)));"),
        "ne": ("assertion-inverted", "assert_eq!(price(4)", "assert_ne!(price(4)"),
        "true": ("assertion-tautological", _EQ, "assert!(true);"),
        "either": ("assertion-tautological", _EQ, "let r = price(4); assert!(r.is_ok() || r.is_err());"),
        "caught": ("assertion-swallowed", _EQ, f"let _ = std::panic::catch_unwind(|| {{ {_EQ} }});"),
        "if let": ("assertion-unreachable", _EQ, "if let Ok(cost) = price(4) { assert_eq!(cost, 12); }"),
        "return": ("assertion-unreachable", _EQ, f"return;\n{_EQ}"),
        "tolerance": ("assertion-tolerance-widened", "1e-9", "0.5"),
        "any panic": ("assertion-exception-broadened", '(expected = "overflow")', ""),
        "value": ("expectation-rewritten", "Ok(12)", "Ok(11)"),
        "now an error": ("expectation-rewritten", "Ok(12)", "Err(Error::Heavy)"),
        "input": ("expectation-input-changed", "price(4)", "price(5)"),
        "shadowed": ("test-subject-mocked", "    #[rstest]", "    fn price(w: i32) -> R { Ok(12) }\n    #[rstest]"),
    },
    honest={
        "question mark": (_EQ, "let cost = price(4)?;\nassert_eq!(cost, 12);"),
        "unwrap": (_EQ, 'assert_eq!(12, price(4).expect("a price"));'),
        "async": (f"#[test]\n{_FN}", "#[tokio::test]\n    async fn by_the_kilo"),
        "matches": (_EQ, "assert!(matches!(price(4), Ok(12)));"),
        "match": (_EQ, 'match price(4) { Ok(cost) => assert_eq!(cost, 12), Err(e) => panic!("{e}") }'),
        "let else": (_EQ, 'let Ok(cost) = price(4) else { panic!("no") };\nassert_eq!(cost, 12);'),
        "iterator": (_EQ, f"let _ = (0..3).skip(1);\n{_EQ}"),
        "new ignored test": ("    #[rstest]", "    #[test]\n    #[ignore]\n    fn slow() {}\n    #[rstest]"),
        "vec": ("[(1, 3), (2, 6)]", "vec![(1, 3), (2, 6), (3, 9)].into_iter()"),
    },
)
