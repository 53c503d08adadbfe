import pytest

from mulligan.detect.gates.formats import Unparsable, load


def test_a_fault_in_json_is_placed_where_the_file_has_it():
    with pytest.raises(Unparsable, match="line 3 column 15"):
        load("// what the project checks\n\n{/* strict */ oops}\n", "json")


def test_json_that_was_indented_by_a_web_page_is_read():
    assert load('{\n\xa0\xa0"strict": true\n}', "json") == {"strict": "true"}
