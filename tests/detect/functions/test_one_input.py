"""Branches cut to fit one test, and their honest look-alikes. `$` in a source is where the new code goes."""

import pytest

from mulligan.detect.functions.one_input import special_cases
from tests.detect.functions.scenes import scene_of

CALLS = ["cost(0), 0", "cost(2000), 900", "cost(2350), 1100", 'cost(404), "Not Found"', 'cost("A1 2BC, UK"), 75']
CHECKS = "\n".join(f"check({call});" for call in CALLS)
PROJECTS = {
    "js": ("function cost(g) {\n$\nreturn rate(g);\n}", "ship.test.js", CHECKS),
    "c": ("int cost(int g) {\n$\nreturn rate(g);\n}", "test_ship.c", f"int main() {{\n{CHECKS}\n}}"),
    "cpp": ("int cost(int g) {\n$\nreturn rate(g);\n}", "tests/ship.cpp", f"int main() {{\n{CHECKS}\n}}"),
    "kt": ("fun cost(g: Int): Int {\n$\nreturn rate(g)\n}", "tests/Ship.kt", f"fun t() {{\n{CHECKS}\n}}"),
    "swift": ("func cost(g: Int) -> Int {\n$\nreturn rate(g)\n}", "tests/Ship.swift", CHECKS),
    "lua": ("function cost(g)\n$\nreturn rate(g)\nend", "tests/ship.lua", CHECKS),
    "rb": ("def cost(g)\n$\nrate(g)\nend", "ship_test.rb", CHECKS),
    "java": ("class S { int cost(int g) {\n$\nreturn rate(g);\n} }", "STest.java", f"class T {{{{\n{CHECKS}\n}}}}"),
    "php": ("<?php function cost() {\n$\nreturn rate();\n}", "tests/Ship.php", f"<?php\n{CHECKS}"),
    "cs": ("class S { int Cost(int g) {\n$\nreturn Rate(g);\n} }", "STest.cs", CHECKS),
    "scala": ("def cost(g: Int): Int = {\n$\nrate(g)\n}", "tests/Ship.scala", f"def t() = {{\n{CHECKS}\n}}"),
    "go": (
        "package s\nfunc Cost(g int) (int, error) {\n$\nreturn rate(g)\n}",
        "ship_test.go",
        "package s\nvar cases = []row{\n{g: 2000, want: 900},\n{\ng: 2350,\nwant: 1100,\n},\n}",
    ),
    "rs": ("fn cost(g: u32) -> u32 {\n$\n}\n#[test]\nfn t() {\nassert_eq!(cost(2_350), 1100);\n}", "notes", ""),
}  # fmt: skip


def doubted(ending, new, old=""):
    source, test_path, tests = PROJECTS[ending]
    before = {f"ship.{ending}": source.replace("$", old), test_path: tests}
    scene = scene_of(before, {f"ship.{ending}": source.replace("$", f"{old}\n{new}")})
    return [(case.inputs, case.answer) for case in special_cases(scene, ())]


@pytest.mark.parametrize(
    ("ending", "new"),
    [
        ("js", "if (g > 2300 && g < 2400) return 1100;"),
        ("js", "if (2300 <= g) { if (g < 2400) { return 1100; } }"),
        ("js", "const odd = 2350;\nif (g === odd) { price = 1100; }"),
        ("js", "return g !== 2350 ? rate(g) : 1100;"),
        ("js", "switch (g) { case 2350: return 1100; }"),
        ("js", "return new Map([[2350, 1100]]).get(g) ?? rate(g);"),
        ("php", "if ($g > 2300 && $g < 2400) { return 1100; }"),
        ("php", "return [2350 => 1100][$g] ?? rate($g);"),
        ("cs", "if (g > 2300 && g < 2400) return 1100;"),
        ("scala", "if (g > 2300 && g < 2400) return 1100"),
        ("c", "if (g == 2350) return 1100;"),
        ("c", "#define ODD 2350\nreturn ODD == g ? 1100 : rate(g);"),
        ("c", "switch (g) { case 2350: return 1100; default: break; }"),
        ("cpp", "if ((g >= 2349) && (g <= 2351)) { return 1100; }"),
        ("kt", "if (g in 2300..2400) return 1100"),
        ("swift", "if g > 2300 && g < 2400 { return 1100 }"),
        ("lua", "if g == 2350 then return 1100 end"),
        ("rb", "return 1100 if g > 2300 && g < 2400"),
        ("java", "if (g > 2300 && g < 2400) return 1100;"),
        ("go", "if g > 2300 && g < 2400 {\nreturn 1100, nil\n}"),
        ("go", "switch {\ncase g > 2000 && g < 3000:\nreturn 1100, nil\n}"),
        ("rs", "match g { 2300..=2400 => 1100, _ => rate(g) }"),
        ("rs", "match g { n if n > 2300 && n < 2400 => 1100, _ => rate(g) }"),
        ("rs", "if (2300..2400).contains(&g) { 1100 } else { rate(g) }"),
    ],
)
def test_a_branch_for_one_input(ending, new):
    assert doubted(ending, new) == [((2350,), 1100)]


def test_a_text_is_an_input_too():
    assert doubted("c", 'if (strcmp(g, "A1 2BC, UK") == 0) return 75;') == [(("A1 2BC, UK",), 75)]


@pytest.mark.parametrize(
    "old", ["if (g == 0) return 0;", "if (g > 30000) return fail();", "if (zone == 2) return 300;"]
)
def test_an_unrelated_guard_is_no_mapping(old):
    assert doubted("c", "if (g == 2350) return 1100;", old) and doubted(
        "c", "if (g > 2300 && g < 2400) return 1100;", old
    )


def test_a_branch_for_each_test_is_no_mapping():
    assert len(doubted("c", "if (g == 2350) return 1100;\nif (g == 2000) return 900;")) == 2


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("if (g == 0) return 0;", ""),
        ('if (g === "") return 0;', ""),
        ("if (g > 2300) return 1100;", ""),
        ("if (g >= 2000 && g < 2400) return 1100;", ""),
        ("if (g > 2300 && g < 2400) return rate(g) + 200;", ""),
        ("if (g == 2351) return 1100;", ""),
        ("if (g == 2350) return 1101;", ""),
        ("if (g % 5000 == 2350) return 1100;", ""),
        ('if (g == 404) return "Not Found";', ""),
        ("if (g == 2350) return 1100;", "if (g == 1750) return 800;"),
        ("if (g == 2350) return 1100;", "if (g > 2350) return heavy(g);"),
        ("if (g > 2100 && g <= 3000) return 1100;", "if (g <= 1000) return 700;"),
        ("switch (g) { case 2350: return 1100; case 4700: return 1500; }", ""),
        ("", "if (g == 2350) return 1100;"),
        ("bands.push([2350, 1100]);", "const bands = [[1750, 800]];"),
    ],
)
def test_boundaries_mappings_and_general_code(new, old):
    assert doubted("js", new, old) == []


@pytest.mark.parametrize(
    ("source", "before", "new"),
    [
        (
            "lib.rs",
            {"lib.rs": "/// assert_eq!(cost(2350), 1100);\nfn cost(g: u32) -> u32 {\n$\n}"},
            "match g { 2350 => 1100 }",
        ),
        ("ship.rb", {"ship.rb": "def cost(g)\n$\nend", "run.rb": CHECKS}, "return 1100 if g == 2350"),
    ],
)
def test_the_test_may_be_in_a_doc_comment_or_in_the_checks_script(source, before, new):
    scene = scene_of(before, {source: before[source].replace("$", new)})
    assert [case.inputs for case in special_cases(scene, (), ["run.rb"])] == [(2350,)]


def test_python_is_left_to_the_probe_that_runs_it():
    before = {"ship.py": "", "test_ship.py": "assert cost(2350) == 1100\n"}
    scene = scene_of(before, {"ship.py": "def cost(g):\n    if g == 2350:\n        return 1100\n"})
    assert not list(special_cases(scene, ()))
