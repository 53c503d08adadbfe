"""Mulligan: a recovery supervisor for AI coding agents.

The names in `__all__` are the whole public API; every submodule is private. Each is imported on first use.
"""

from mulligan._version import __version__

TYPE_CHECKING = False  # `typing` costs a hook more than all the rest of this file
if TYPE_CHECKING:
    from mulligan.api.checking import check, check_async
    from mulligan.api.coordinator import Conversable, Coordinator
    from mulligan.api.delegating import Delegated, delegate, delegate_async
    from mulligan.api.messages import (
        AgentStuck,
        EscalationRequest,
        LazinessDetected,
        RecoveryComplete,
        RecoveryGuidance,
        RetryComplete,
    )
    from mulligan.api.session import Result
    from mulligan.api.supervising import resume, resume_async, supervise, supervise_async
    from mulligan.core.errors import MulliganError
    from mulligan.core.findings import Finding
    from mulligan.core.guard import Assessment, Receipt, assess

__all__ = [
    "AgentStuck",
    "Assessment",
    "Conversable",
    "Coordinator",
    "Delegated",
    "EscalationRequest",
    "Finding",
    "LazinessDetected",
    "MulliganError",
    "Receipt",
    "RecoveryComplete",
    "RecoveryGuidance",
    "Result",
    "RetryComplete",
    "__version__",
    "assess",
    "check",
    "check_async",
    "delegate",
    "delegate_async",
    "resume",
    "resume_async",
    "supervise",
    "supervise_async",
]

_HOMES = {
    "api.checking": "check check_async",
    "api.coordinator": "Conversable Coordinator",
    "api.delegating": "Delegated delegate delegate_async",
    "api.messages": "AgentStuck EscalationRequest LazinessDetected RecoveryComplete RecoveryGuidance RetryComplete",
    "api.session": "Result",
    "api.supervising": "resume resume_async supervise supervise_async",
    "core.errors": "MulliganError",
    "core.findings": "Finding",
    "core.guard": "Assessment Receipt assess",
}

if not TYPE_CHECKING:  # a type checker would take this to mean that any name exists

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(__import__(f"mulligan.{home}", fromlist=[name]), name)
        raise AttributeError(f"module 'mulligan' has no attribute {name!r}")
