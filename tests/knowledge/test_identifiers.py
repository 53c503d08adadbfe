import pytest

from mulligan.knowledge.identifiers import first_word, has_word, last_word, mentions, words_of


@pytest.mark.parametrize("name", ["parse_http_log", "parseHTTPLog", "ParseHttpLog", "PARSE_HTTP_LOG", "parse/http.log"])
def test_every_style_gives_the_same_words(name):
    assert words_of(name) == ["parse", "http", "log"]
    assert (first_word(name), last_word(name)) == ("parse", "log")
    assert has_word(name, {"log"})


@pytest.mark.parametrize("name", ["login", "catalog", "Logic", "BLOG", "_", ""])
def test_a_part_of_a_word_is_not_the_word(name):
    assert not has_word(name, {"log"})
    assert "log" not in (first_word(name), last_word(name))


@pytest.mark.parametrize(("name", "count"), [("log", 2), ("log(", 1), ("app.log", 1), ("cat", 0), ("", 0)])
def test_only_the_whole_name_is_a_mention(name, count):
    assert mentions("app.log(x); catalog(log); log_in(x)", name) == count
