"""Failures that reach a person as one line and an exit code."""


class MulliganError(Exception):
    """The message names the cause and the cure."""

    exit_code = 2


class UsageError(MulliganError):
    """Bad usage, config or input. Nothing was changed."""


class EnvironmentBlocked(MulliganError):
    """The machine or the model provider is in the way."""

    exit_code = 4


class MechanismFailed(MulliganError):
    """A means of recovery (`snapshot`, `restore`, `verifier`, `journal`, ...) did not do its job.

    `phantom` says that it reported success and the evidence disagrees.
    """

    exit_code = 5

    def __init__(self, mechanism: str, message: str, *, phantom: bool = False) -> None:
        super().__init__(message)
        self.mechanism = mechanism
        self.phantom = phantom


class WrittenMeanwhile(MechanismFailed):
    """A restore met a file that somebody had just written, and left that as it is."""
