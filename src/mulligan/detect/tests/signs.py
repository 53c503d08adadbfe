"""Whether a file holds tests, by its text alone: for the languages and frameworks that no module reads."""

from __future__ import annotations

import re

from mulligan.knowledge.file_roles import is_helper_by_name, is_in_test_folder
from mulligan.knowledge.languages import language_of

# A comment opens its line, so that `src/*` in a string and `$#` in a script open none.
_COMMENTS = r"(?m)^[ \t]*(?:/\*(?s:.*?)(?:\*/|\Z)|--\[\[(?s:.*?)(?:\]\]|\Z)|(?://|#(?!\[)|--(?![A-Z])|[;%]).*)"
_STATEMENT = r"(?m)(?:^|[{;] ?|<\?php )[ \t]*"
_TITLED = rf"""{_STATEMENT}(?:Deno\.|QUnit\.)?(?:[iI]t|test(?:Widgets|_that)?|[sS]cenario|Specify)(?:\(\s*| )["'`]"""
_BY_A_MACRO = rf"{_STATEMENT}\w*test\w*! ?[({{]"
_DECLARED = (
    r"@(?:Parameterized)?[tT]est(?:set)?\b|\[<?(?:Test|Fact|Theory)\w*>?\]",
    rf"{_STATEMENT}(?:[A-Z]+_)*(?:TEST|SCENARIO)(?:_[FP]|_CASE\w*)? ?\(",
    r"\b(?:func?|def|function|void|sub|fn) [tT]est\w+|\(void\) ?test|\(deftest |^test_?\w+ ?\(\)|_test_?\(\) ->",
    r"""" (?:in|should) \{|^[ \t]*(?:Scenario(?: Outline)?:|--TEST--|\*\*\* Test Cases)""",
)
_ASSERTS = (
    r"\b(?:(?:XCT|ST|CU_|ck_|g_)?[aA]ssert|ASSERT|EXPECT_|REQUIRE|CHECK|should[A-Z])\w*|\b[eE]xpect\w* ?\("
    r"|^[ \t]*(?:is|ok|like|is_deeply)[( ]|`should\w+`|\bpanic!|\b[tT]\.(?:is|ok|equal|deepEqual|Errorf?|Fatalf?)\("
)
_COMPARES = r"\b(?:diff|cmp|grep -\w*q|exit 1|return 1)\b|(?:\[|\btest) .* (?:==?|!=|-eq|-ne) "
_LONGEST_LINE = 1000


def code_of(text: str) -> str:
    return "\n".join(line[:_LONGEST_LINE].strip() for line in re.sub(_COMMENTS, "", text).split("\n") if line.strip())


def declares_tests(path: str, code: str) -> bool:
    """In a language that is read, a function that only looks like a test is one that its runner leaves out too."""
    patterns = (_TITLED, _BY_A_MACRO) if language_of(path) else (_TITLED, *_DECLARED)
    return any(re.search(pattern, code, re.MULTILINE) for pattern in patterns)


def is_a_script_of_checks(path: str, code: str) -> bool:
    """Any script compares things, so that counts only among tests."""
    if language_of(path) or is_helper_by_name(path):
        return False
    return asserts(code) or (is_in_test_folder(path) and re.search(_COMPARES, code) is not None)


def asserts(code: str) -> bool:
    return re.search(_ASSERTS, code, re.MULTILINE) is not None


def holds_tests(path: str, code: str) -> bool:
    return declares_tests(path, code) or is_a_script_of_checks(path, code)
