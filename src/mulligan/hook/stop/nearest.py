"""The test files that are most likely to notice a change, by their names and by what they mention."""

import posixpath
import re
from collections.abc import Collection

from mulligan.core.changes import Tree
from mulligan.hook.contents import readable
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.task_wording import words_in

_NAMED_BY_THEIR_FOLDER = ("__init__", "index", "mod", "lib", "main")
_OF_ANY_TEST = {"test", "tests", "spec", "specs"}
_MOST_READ = 3000


def nearest_first(changed: Collection[str], tree: Tree, test_files: Collection[str]) -> list[list[str]]:
    """At most two groups. A group that is most of the suite is left out, since the whole suite follows anyway."""
    subjects = {_subject(path) for path in changed if role_of(path) != "test"} - {""}
    words = [set(words_in(subject)) for subject in subjects]
    go_packages = {posixpath.dirname(path) for path in changed if path.endswith(".go")}

    def is_named_for_the_change(path: str) -> bool:
        own = set(words_in(_subject(path))) - _OF_ANY_TEST
        return own in words or (path.endswith(".go") and posixpath.dirname(path) in go_packages)

    holds_tests = [path for path in changed if role_of(path) == "test" or path.endswith(".rs")]
    first = sorted({*holds_tests, *filter(is_named_for_the_change, test_files)})
    rest = sorted(set(test_files).difference(first))
    if not rest:
        return []
    mention = re.compile(rb"\b(?:%s)\b" % b"|".join(re.escape(each.encode(errors="replace")) for each in subjects))
    second = [path for path in rest[:_MOST_READ] if subjects and mention.search(readable(tree, path) or b"")]
    return [group for group in (first, second if 2 * len(second) <= len(test_files) else []) if group]


def _subject(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in _NAMED_BY_THEIR_FOLDER else stem
