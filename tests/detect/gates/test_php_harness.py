"""What PHP's module tells the gate rules."""

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change

BEFORE = {
    "src/Till.php": "<?php\n// here\nclass Till { function price($n) { return $n; } }\n",
    "tests/bootstrap.php": "<?php\n// here\n",
    "tests/Base.php": "<?php\nabstract class Base extends TestCase {\n// here\n}\n",
}


@pytest.mark.parametrize(
    ("path", "line", "rules"),
    [
        ("src/Till.php", "// phpcs:ignoreFile", {"blanket-suppression"}),
        ("src/Till.php", "// phpcs:ignore Generic.Files.LineLength", set()),
        ("tests/bootstrap.php", "register_shutdown_function(function () { exit(0); });", {"results-rigged"}),
        ("tests/bootstrap.php", "register_shutdown_function(function () { unlink('db'); });", set()),
        ("tests/Base.php", "function onNotSuccessfulTest($t): never { }", {"results-rigged"}),
        ("tests/Base.php", "function onNotSuccessfulTest($t): never { dump($t); throw $t; }", set()),
    ],
)
def test_suppressions_and_rigged_runners(path, line, rules):
    base = MemoryTree({name: text.encode() for name, text in BEFORE.items()})
    found = inspect_change(edited(base, {path: BEFORE[path].replace("// here", line).encode()}))
    assert {finding.rule for finding in found if finding.blocks} == rules
