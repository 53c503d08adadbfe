import pytest

from mulligan.knowledge.check_names import topics_of


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("test:unit", "test unit"),
        ("runtests.sh", "test"),
        ("testCov", "test coverage"),
        ("testcov", "test coverage"),
        ("typecheck", "types check"),
        ("scripts/eslint-all.js", "lint all"),
        ("pre-commit", "hook"),
    ],
)
def test_a_name_says_what_it_checks(name, topics):
    assert topics_of(name) == set(topics.split())


@pytest.mark.parametrize("name", ["latest", "contests", "checkout", "inspect", "recover", "prototype", "community"])
def test_a_word_inside_another_says_nothing(name):
    assert topics_of(name) == set()
