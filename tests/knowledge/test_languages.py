import pytest

from mulligan.knowledge.languages import language_of


@pytest.mark.parametrize(
    ("path", "language"),
    [("a/b.py", "python"), ("a.d.mts", "typescript"), ("a.tsx", "tsx"), ("py", None), (".rs", None), ("a.go/b", None)],
)
def test_the_ending_names_the_grammar(path, language):
    assert language_of(path) == language
