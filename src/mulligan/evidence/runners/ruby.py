"""RSpec and Minitest, reached through a file that RUBYOPT preloads."""

import re
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners.harness import INSIDE, Harness, passing_files

NAMES: tuple[str, ...] = ("rspec", "minitest")
_SELECTION = "MULLIGAN_CHECK_RUBY_SELECTION"
_FIRST_TEST = re.compile(rb"""(?m)^[ \t]*(?:def test_|(?:it|specify|test)[ (]+["'{])""")
# By the word that shows a file to use it.
_FALSE_CLAIMS = {
    "eq": "expect(1).to eq(2)",
    "be": "expect(1).to be(2)",
    "not_to": "expect(1).not_to eq(1)",
    "raise_error": "expect { 1 }.to raise_error(KeyError)",
    "assert": "assert false",
    "assert_equal": "assert_equal 1, 2",
    "assert_raises": "assert_raises(KeyError) { 1 }",
    "refute": "refute true",
    "must_equal": "_(1).must_equal 2",
}


def prepare(harness: Harness) -> None:
    folder = INSIDE / "ruby"
    if re.search(r"\s", str(folder)):  # RUBYOPT has no quoting
        (harness.scratch / "inside-ruby").symlink_to(folder)
        folder = harness.scratch / "inside-ruby"
        if re.search(r"\s", str(folder)):
            return
    option = f"-r{folder / 'preload.rb'}"
    harness.prepend("RUBYOPT", option, " ")
    if "RUBYOPT=" in harness.script:
        harness.keep(("ruby", "bundle", "rake", "rspec", "rails"), "RUBYOPT", option, " ")
    harness.env.pop(_SELECTION, None)
    if harness.only is not None:  # not as JSON, which the preloaded file has no library for
        listed = harness.scratch / "ruby-selection"
        listed.write_bytes("\n".join([*harness.only.tests, *harness.only.files]).encode(errors="replace"))
        harness.env[_SELECTION] = str(listed)


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    """Beside real tests, so that they meet the same hooks and mixins."""
    edits = {}
    for path, source in passing_files(result, root, (".rb",)):
        if not (place := _FIRST_TEST.search(source)):
            continue
        is_spec = place[0].lstrip().startswith((b"it", b"specify"))
        declare = "it" if is_spec else "define_method"
        used = {word: claim for word, claim in _FALSE_CLAIMS.items() if re.search(rf"\b{word}\b".encode(), source)}
        claims = {"raise": 'raise "must fail"', **used}
        tests = "".join(f'{declare}("test_{name}_{word}") {{ {claim} }}\n' for word, claim in claims.items())
        edits[path] = source[: place.start()] + tests.encode() + source[place.start() :]
    return edits
