"""Git's dialect is compared with git itself in tests/workspace/test_hiding.py."""

import random
import re
from hashlib import sha256

import pytest

from mulligan.core.globs import GIT, TOOLS, matches, translate

NAMES = ["a", "b", "ab", "a.py", "B.py", ".x", "caf\u00e9", "a b", "[ab]", "{a,b}", "\\a"]
PIECES = [*NAMES, "*", "*", "**", "**/", "**/", "/", "/", "./", ".", "?", ".py", "[!a]", "[^a]", "[a-c]", "[", "!"]


@pytest.mark.parametrize(
    ("pattern", "named", "others"),
    [
        ("tests", ["tests", "tests/a/b.py"], ["src/tests/a.py", "tests2"]),
        ("./tests/", ["tests/a.py"], ["a.py"]),
        (".", ["a.py", "a/b.py"], []),
        ("*.snap", ["a.snap", "deep/.b.snap", "a.snap/inner"], ["a.SNAP"]),
        ("src/**/gen_*", ["src/gen_a.py", "src/a/b/gen_c/d.py"], ["lib/gen_a.py"]),
        ("app/[id]", ["app/[id]/page.ts", "app/i"], ["app/id"]),
        ("{a,b}.py", ["{a,b}.py"], ["a.py"]),
    ],
)
def test_what_a_policy_pattern_names(pattern, named, others):
    assert [path for path in named + others if matches(path, [pattern])] == named


def test_policy_patterns_match_what_they_matched_in_the_first_release():
    """People's exemptions rest on this. The count and the digest are those of version 0.1.0."""
    rng = random.Random(0)
    patterns = sorted({"".join(rng.choices(PIECES, k=rng.randint(1, 4))) for _ in range(1500)})
    paths = sorted({"/".join(rng.choices(NAMES, k=rng.randint(1, 3))) for _ in range(100)})
    verdicts = bytes(matches(path, [pattern]) for pattern in patterns for path in paths)
    assert (sum(verdicts), sha256(verdicts).hexdigest()[:16]) == (5100, "d94e003c254b0252")


@pytest.mark.parametrize(
    ("glob", "named", "others"),
    [
        ("src/*.py", ["src/a.py"], ["src/a/b.py", "src/a_py"]),
        ("src/**/a.py", ["src/a.py", "src/x/y/a.py"], ["src/xa.py"]),
        ("src**", ["src", "src2/a/b"], ["lib"]),
        ("*.{js,t?}", ["a.js", "a.ts"], ["a.py", "a.t/"]),
        ("*.@(spec|test).js", ["a.spec.js", "a.test.js"], ["a..js"]),
        ("?(*.)+(spec|test).[jt]s?(x)", ["spec.js", "a.test.tsx"], ["a.js"]),
        ("v[0-3]", ["v2"], ["v4", "v-"]),
        ("a[", ["a["], ["a"]),
    ],
)
def test_what_a_tools_pattern_names(glob, named, others):
    assert [path for path in named + others if re.fullmatch(translate(glob, TOOLS), path)] == named


def test_a_gitignore_pattern_of_many_stars_ends():
    assert not re.fullmatch(translate("*a" * 60 + "*b", GIT), "a" * 250)
