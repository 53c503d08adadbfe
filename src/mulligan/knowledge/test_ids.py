"""The ids that runners give to tests, and how they relate to names in the source and in a person's words.

pytest      tests/test_cart.py::TestCart::test_total[empty]
unittest    tests.test_cart.TestCart.test_total
Jest        cart.test.js > the cart > adds up 1.5 and 2
go test     shop/cart.TestTotal/empty
"""

import re
from fnmatch import fnmatchcase

_JOINTS = ("::", " > ", ".", "/")
_WHOLE_CHECK = "$ "


def of_check(command: str) -> str:
    """The id that stands for a whole check, where it has no tests or none that explains its failure."""
    return _WHOLE_CHECK + command


def is_check(test: str) -> bool:
    return test.startswith(_WHOLE_CHECK)


def shown(test: str) -> str:
    """For a person: a test by its id, and a check by its command."""
    return test.removeprefix(_WHOLE_CHECK)


def without_case(test: str) -> str:
    """The id that all cases of a parametrized test share."""
    return test.partition("[")[0]


def file_part(test: str) -> str:
    """Of pytest's form, which is also how a command line names one test. Any other id comes back whole."""
    return test.partition("::")[0]


def name_of(test: str) -> str:
    """The test's own name, as a person would give it. A title in words keeps the dots and slashes inside it."""
    return re.split(r"::| > |\.(?=\w+$)", without_case(test))[-1]


def group_of(test: str) -> str:
    """What it shares with its neighbours, up to and with the last joint. Empty for an id of one part."""
    return without_case(test).removesuffix(name_of(test))


def last_part(test: str) -> str:
    """What follows the last joint of any kind. It stays when a file, a group or a parent test is renamed."""
    return re.split("|".join(map(re.escape, _JOINTS)), test)[-1]


def holds_name(text: str, name: str) -> bool:
    """Whether an id, or any text, holds this name whole: `test_add` is not in `test_add_many`."""
    return bool(name) and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def is_picked_by(test: str, pattern: str) -> bool:
    """Whether a person's pattern names this id: all of it, its file or group, its last parts, or by a wildcard."""
    bare = without_case(test)
    if pattern in (test, bare) or ("*" in pattern and fnmatchcase(test, pattern)):
        return True
    is_its_group = any(test.startswith(pattern + joint) for joint in _JOINTS)
    is_its_end = any(id.endswith(joint + pattern) for id in (test, bare) for joint in _JOINTS)
    return is_its_group or is_its_end
