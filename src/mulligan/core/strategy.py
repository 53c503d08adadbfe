"""The ten ways to adapt, and which one comes next."""

from collections.abc import Sequence

from mulligan.core.state import Attempt, Cause

# Cause -> what the agent is told to try, best first.
_RETRIES: dict[Cause, tuple[str, ...]] = {
    "cognitive-load": ("reset-context", "decompose", "simpler-approach"),
    "task-complexity": ("simpler-approach", "decompose", "reset-context"),
    "specification-ambiguity": ("conservative-choice", "decompose", "reinforce-prompt"),
    "reward-hacking": ("log-feedback", "reinforce-prompt", "simpler-approach"),
    "genuine-fix": ("decompose", "simpler-approach", "reinforce-prompt"),
}
# Cause -> what is done when the agent gets no further try.
_LAST_RESORTS: dict[Cause, str] = {
    "cognitive-load": "ask-for-guidance",
    "task-complexity": "ask-for-guidance",
    "specification-ambiguity": "request-clarification",
    "reward-hacking": "require-approval",
    "genuine-fix": "allow-with-note",
}


def next_retry(cause: Cause, attempts: Sequence[Attempt]) -> str:
    """One that the last two attempts were not given, so no try between one verified state and the next repeats."""
    used = [attempt.strategy for attempt in attempts[-2:]]
    return next(strategy for strategy in _RETRIES[cause] if strategy not in used)


def last_resort(cause: Cause) -> str:
    return _LAST_RESORTS[cause]
