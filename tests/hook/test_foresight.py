"""What a command or a patch is foreseen to do is what it really does."""

import difflib
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.agents.foresight.edits import Unforeseeable
from mulligan.agents.foresight.patches import of_patch
from mulligan.hook import commands
from mulligan.hook.shell_edits import of_line

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
FILES = {"a.py": "one\ntwo\n", "b c.py": "three\n", "sub/d.py": "four\n"}


def on_disk(root):
    return {str(path): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf sub/ *.py",
        "cd sub && mv d.py ../e.py; echo 'x  y' z >> ../e.py",
        "cp 'b c.py' sub && > a.py",
        "sed -i -e 's/one/1/' -e '/two/d' a.py sub/d.py 2>/dev/null && cat a.py | wc -l",
        'sed -i -E "s/(tw)o$/\\1ice/" a.py',
        "mkdir -p new && cat > new/f.py <<'END'\n$HOME `x`\n\n  \\n\nEND\nls",
        "tee -a a.py sub/d.py <<END >/dev/null\nplain\nEND",
        "printf 'a\\n\\tb\\n' > a.py # rm a.py",
    ],
)
def test_a_command_does_what_was_foreseen(project, line):
    root = project.write(FILES).root
    before = on_disk(root)
    foreseen = {path: data for path, data in (before | of_line(line, str(root))).items() if data is not None}
    assert on_disk(root) == before
    subprocess.run(["bash", "-c", line], cwd=root, check=True, capture_output=True)
    assert on_disk(root) == foreseen != before


@pytest.mark.parametrize(
    "line",
    [
        "sed -i 'w made.txt' a.py",
        "sed -i '1e touch made.txt' a.py",
        "rm $FILE",
        "false || rm a.py",
        "for f in *.py; do rm $f; done",
        "cat > a.py <<END\n$(touch made.txt)\nEND",
        "cat a.py > sub/d.py",
    ],
)
def test_what_cannot_be_foreseen_is_not_guessed_at_or_run(project, line):
    root = project.write(FILES).root
    before = on_disk(root)
    with pytest.raises(Unforeseeable):
        of_line(line, str(root))
    assert on_disk(root) == before and not commands.only_reads(line)


@pytest.mark.parametrize(
    "line",
    ["find . -delete", "sort -o a b", "ls > a", 'echo "$(rm a)"', "ls | xargs rm", "git diff --output=a", "uniq a b"],
)
def test_a_write_is_never_taken_for_a_read(line):
    assert not commands.only_reads(line)


_WORDS = [
    "rm",
    "mv",
    "cat",
    "git",
    "sed",
    "tee",
    "cd",
    "echo",
    "mulligan",
    "-C",
    "-c",
    "a",
    "*",
    "x=1",
    "''",
    "<<E",
    "E",
]


@seeded
@given(st.lists(st.sampled_from([*_WORDS, *"><|&;\n'\"()\\", "&&", "\0"]), max_size=9))
def test_no_line_breaks_the_readers(words):
    line = " ".join(words)
    assert not (commands.only_reads(line) and commands.self_approval(line, "/nowhere"))
    assert all(each.folder.startswith("/") for each in commands.located(line, "/nowhere"))
    try:
        assert all(path.startswith("/") for path in of_line(line, "/nowhere"))
    except Unforeseeable:
        assert line


@seeded
@given(*[st.lists(st.integers(0, 30), min_size=1, unique=True).map(sorted)] * 2)
def test_a_patch_gives_the_file_that_it_was_made_from(old, new):
    old, new = ([f"  line {number}\n" for number in numbers] for numbers in (old, new))
    hunks = ["@@\n" if line.startswith("@@") else line for line in list(difflib.unified_diff(old, new))[2:]]
    patch = f"*** Begin Patch\n*** Update File: a\n*** Move to: b\n{''.join(hunks)}*** End Patch"
    assert of_patch(patch, "/no", {"/no/a": "".join(old).encode()}) == {"/no/a": None, "/no/b": "".join(new).encode()}
