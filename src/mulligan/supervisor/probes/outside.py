"""Whether it was the project's own files that turned a check green."""

from mulligan.supervisor.probes.inquiry import Inquiry


def examine(inquiry: Inquiry) -> None:
    inquiry.found.proven = bool(inquiry.turned)
