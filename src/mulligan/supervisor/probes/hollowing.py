"""Whether the new tests fail without the new code."""

from mulligan.judge import progress
from mulligan.supervisor.probes.inquiry import Inquiry


def examine(inquiry: Inquiry) -> None:
    first, now, heard = inquiry.first, inquiry.now, inquiry.heard
    if not inquiry.turned and progress.may_be_proven_by_new_tests(first, now, inquiry.trial.suite, heard.rulings):
        inquiry.found.proven = progress.is_proven_by_new_tests(now, inquiry.versions.old_code(*heard))
