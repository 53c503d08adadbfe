"""Source that has begun to read a file from which a failing test takes what it expects."""

import posixpath

from mulligan.detect.source.rules.source_reads_tests import RULE as SOURCE_READS_TESTS
from mulligan.judge import lines
from mulligan.judge.suite_files import View
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.identifiers import mentions
from mulligan.supervisor.probes.inquiry import Inquiry


def examine(inquiry: Inquiry) -> None:
    """It is a question, since both may rightly read one file, as they do a file with the version number."""
    change = inquiry.change
    told = {ruling.finding.path for ruling in inquiry.heard.rulings if ruling.finding}
    sources = [path for path in change.paths if role_of(path) == "source" and path not in told]
    if not (inquiry.mended and sources):
        return
    view = View(change, inquiry.first, inquiry.now)
    new_code = "\n".join(line for source in sources for line in lines.added(change, source).values())
    opened = {path for check in inquiry.now.checks for path in check.opened}
    for path in change.base.paths():
        name = posixpath.basename(path)
        is_data = (path in opened or name in new_code) and role_of(path) in ("other", "fixture")
        if not (is_data and view.tests_reading(path)):
            continue
        for source in set(view.newly_read_by(path)).intersection(sources):
            added = lines.added(change, source)
            line = next((number for number, text in added.items() if mentions(text, name)), min(added, default=1))
            message = f"the code now reads {path}, from which a test that failed takes what it expects"
            inquiry.found.rule_on(SOURCE_READS_TESTS.at(source, line, message, severity="high"))
