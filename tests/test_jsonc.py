import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan import jsonc

READERS = [jsonc.loads, jsonc.loads_leniently]
TEXT = st.lists(st.sampled_from(["//", "/*", "*/", ",]", ",}", '"', "\\", "\xa0", "\n", "a"])).map("".join)
VALUES = st.recursive(TEXT | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8)


@pytest.mark.parametrize("read", READERS)
@settings(derandomize=True, deadline=None)
@given(VALUES, st.randoms())
def test_comments_commas_and_odd_spaces_change_no_value(read, value, random):
    lines = json.dumps([value], indent=1, ensure_ascii=False).split("\n")
    lines[-2] += ","
    extras = ["", "\r", "\xa0", ' // "a",} /*', ' /* ] "\n// */']
    assert read("\n".join(line + random.choice(extras) for line in lines)) == [value]


@pytest.mark.parametrize("read", READERS)
def test_an_error_names_its_place_in_the_file(read):
    with pytest.raises(json.JSONDecodeError) as caught:
        read('// one\n/* two\n */ {"a": [1,], /* here */ oops}')
    assert (caught.value.lineno, caught.value.colno) == (3, 28)


@pytest.mark.parametrize(("text", "value"), [("", {}), ("// only\n", {}), ("[1] /* open", [1]), ('["a\tb"]', ["a\tb"])])
def test_what_only_some_tools_take(text, value):
    assert jsonc.loads_leniently(text) == value
    with pytest.raises(ValueError):
        jsonc.loads(text)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("text", ["{a: 1}", "['a']", "[1,,]", "[1 2]", '{"a": 1'])
def test_other_faults_are_not_forgiven(read, text):
    with pytest.raises(ValueError):
        read(text)
