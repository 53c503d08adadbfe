"""Why a file gives no steps."""

from mulligan.core.errors import UsageError


class Unreadable(UsageError):
    """Among many files, one that is passed over is listed by its `cause` alone."""

    def __init__(self, cause: str, cure: str) -> None:
        super().__init__(f"{cause}; {cure}")
        self.cause = cause
