import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.knowledge.shell_words import commands_of, documents_of, split_words, words_and_operators


@pytest.mark.parametrize(
    "text",
    [
        r"""a 'b c' "d e" f\ g""",
        r"""--name="it's" '' x'y'"z" """,
        r""" "\$HOME \" \\ \n \`" '\n' \n""",
        "one \\\n two th\\\nree",
        "a#b '#c' # a comment's end",
        "no\u00a0break",
    ],
)
def test_words_are_split_as_the_shell_splits_them(text):
    printed = subprocess.run(["sh", "-c", f"printf '%s\\0' {text}"], capture_output=True, check=True).stdout
    assert list(split_words(text)) == printed.decode().split("\0")[:-1]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text()))
def test_quoting_and_splitting_gives_the_words_back(words):
    assert list(split_words(shlex.join(words))) == words


@pytest.mark.parametrize("rest", ["'open", 'half"open', "trailing\\"])
def test_the_words_before_an_open_quote_can_still_be_read(rest):
    words = split_words(f"first {rest}")
    assert next(words) == "first"
    with pytest.raises(ValueError, match="not closed"):
        next(words)


def test_operators_need_no_spaces_and_mean_nothing_in_quotes():
    assert words_and_operators("a&&b 'c;d'|e>f # g") == ["a", "&&", "b", "c;d", "|", "e", ">", "f"]
    assert list(split_words("-k a|b")) == ["-k", "a|b"]


def test_a_command_has_its_words_its_targets_and_the_operator_after_it():
    first, second = commands_of("""(cd "a b" && gr"ep" -e 'x"' f 2>&1 >out.txt) || """)
    assert (first.words, first.then) == (("cd", "a b"), "&&")
    assert (second.words, second.targets, second.then) == (("grep", "-e", 'x"', "f"), ("out.txt",), "||")


def test_a_here_document_is_data():
    line = "cat > a.sh <<'END'\nrm -rf b\nEND\nls"
    assert [command.program for command in commands_of(line)] == ["cat", "ls"]
    assert documents_of(line) == [("cat > a.sh <<'END'", "rm -rf b")]


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("echo x > a.py", ["a.py"]),
        ("sed -i s/a/b/ a.py", ["a.py"]),
        ("git checkout a.py", ["a.py"]),
        ("ruff check --fix", [""]),
        ("pytest > results.txt", []),
        ("cat a.py > /dev/null", []),
    ],
)
def test_the_files_that_a_command_writes(line, written):
    assert commands_of(line)[0].written == written
