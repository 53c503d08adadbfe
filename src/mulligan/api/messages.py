"""The six messages of the conversable interface. A coordinator receives the first three and sends the others."""

from dataclasses import dataclass

from mulligan.api.session import Result
from mulligan.core.findings import Severity


@dataclass(frozen=True)
class LazinessDetected:
    """From a detector. A high or critical one has `path` put back, or with no path the whole attempt."""

    pattern: str
    details: str
    path: str = ""
    severity: Severity = "high"


@dataclass(frozen=True)
class AgentStuck:
    """From a progress tracker."""

    reason: str


@dataclass(frozen=True)
class RetryComplete:
    """From the agent, when it has acted on its guidance."""

    report: str = ""


@dataclass(frozen=True)
class RecoveryGuidance:
    """To the agent. `strategy` is empty on the first attempt."""

    attempt: int
    strategy: str
    prompt: str


@dataclass(frozen=True)
class EscalationRequest:
    """The run needs a person."""

    result: Result


@dataclass(frozen=True)
class RecoveryComplete:
    """The run is resolved."""

    result: Result
    seconds: float


Message = LazinessDetected | AgentStuck | RetryComplete | RecoveryGuidance | EscalationRequest | RecoveryComplete
