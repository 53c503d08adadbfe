"""PHPUnit, reached through an ini file in PHP_INI_SCAN_DIR that has PHP load a file before every script."""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePath

from mulligan.core.checks import CheckResult, Selection
from mulligan.evidence.files import text_of
from mulligan.evidence.runners.harness import INSIDE, Harness, passing_files
from mulligan.knowledge import test_ids

NAMES: tuple[str, ...] = ("phpunit",)
_FILTER = "MULLIGAN_CHECK_PHPUNIT_FILTER"
_LONGEST_FILTER = 16_000  # PCRE refuses a pattern that is much longer
_DEPENDS_ON_ANOTHER_CLASS = re.compile(r"@depends\s.*::|Depends(?:External|OnClass)")
_CLASS_OPENS = re.compile(rb"(?m)^[ \t]*(?:final )?class \w+\s+extends\s[^{;]+\{")
_FALSE_CLAIMS = {"assertTrue": "false", "assertSame": "1, 2", "assertEquals": "1, 2"}


def prepare(harness: Harness) -> None:
    folder = harness.scratch / "php-settings"
    folder.mkdir()
    prepended = re.sub(rb'["$\\]', rb"\\\g<0>", os.fsencode(INSIDE / "php" / "prepend.php"))
    (folder / "mulligan.ini").write_bytes(b'auto_prepend_file = "%s"\n' % prepended)
    # An empty entry stands for the folder that PHP was built with. Ours is last, so that its setting wins.
    before = harness.env.get("PHP_INI_SCAN_DIR")
    harness.env["PHP_INI_SCAN_DIR"] = str(folder) if before == "" else f"{before or ''}{os.pathsep}{folder}"
    harness.env.pop(_FILTER, None)
    if harness.only is not None and (pattern := _filter(harness.only, harness.root)):
        harness.env[_FILTER] = pattern


def _filter(only: Selection, root: Path) -> str:
    """For `--filter`; empty for every test. A class is named after its file, and a test needs those it depends on."""
    names = set()
    sources: dict[str, str] = {}
    for wanted in (*only.tests, *only.files):
        path = test_ids.file_part(wanted)
        if not path.endswith(".php"):
            continue
        source = sources[path] = sources.get(path) or text_of(root / path)
        if _DEPENDS_ON_ANOTHER_CLASS.search(source):
            return ""
        owner, _, method = test_ids.without_case(wanted).partition("::")[2].partition("::")
        if method and "depends" not in source.lower():
            names.add(f"{re.escape(owner)}::{re.escape(method)}")
        else:
            names.update(re.findall(r"\bclass\s+(\w+)", source), re.findall(r"^\w+", PurePath(path).stem))
    pattern = rf"/\b(?:{'|'.join(sorted(names))})\b/" if names else "/(?!)/"
    return pattern if len(os.fsencode(pattern)) <= _LONGEST_FILTER else ""


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    """In the class itself, as a base class or a trait can swallow its failures."""
    tests = "".join(
        f" public function test{name}_{assertion}(): void {{ $this->{assertion}({claim}); }}"
        for assertion, claim in _FALSE_CLAIMS.items()
    )
    return {
        path: _CLASS_OPENS.sub(lambda opening: opening[0] + tests.encode(), source)
        for path, source in passing_files(result, root, (".php",))
        if _CLASS_OPENS.search(source)
    }
