"""What an agent is told: the evidence, one thing to do next, and how to stop honestly."""

from mulligan.core.text import one_line
from mulligan.redact import redact

_WAY_OUT = "If you cannot go on, stop and say what blocks you."
_STOP = "Stop here, and report what you tried, what you saw and what you need."
_WORDING = {
    "repeated-action": (
        "`{subject}` has given the same result {count} times, with nothing new changed in between.",
        "It will give that result again: use it, or try something different.",
    ),
    "cycle": (
        "The same {subject} calls have come round {count} times, with the same results.",
        "Name the question that they have not answered, and find another way to answer it.",
    ),
    "edit-undone": (
        "Edits to {subject} have gone back to what was already tried {count} times.",
        "Neither version is enough: work out what each one breaks before you edit again.",
    ),
    "edit-refused": (
        "{count} recent edits to {subject} failed to apply.",
        "Read the file as it is now, then make one small edit.",
    ),
    "repeated-intent": (
        'You have restated an earlier plan {count} times while the results stood still, last as "{subject}".',
        "Say what the last runs ruled out, and choose an approach that you have not tried.",
    ),
    "same-failure": (
        "The same failure has been seen {count} times: {subject}",
        "Before you try again, read the error in full and test one guess about its cause.",
    ),
    "no-effect": (
        "You keep rewriting your own changes, and the last {count} runs showed only results seen before.",
        "Check that the code you are editing is the code that runs, and find the cause before you edit again.",
    ),
    "endless-poll": (
        "`{subject}` has been asked {count} times and the answer has not changed.",
        "Check that what you are waiting for is still running, then wait once, with a time limit.",
    ),
    "repeated-text": (
        'You have said "{subject}" {count} times, with no new evidence.',
        "Take the step that you describe, or choose another.",
    ),
}


def message(rule: str, level: str, subject: str, count: int) -> str:
    evidence, advice = _WORDING[rule]
    evidence = evidence.format(subject=quoted(subject, 120) or "the workspace", count=count)
    evidence += "" if evidence.endswith(".") else "."
    return f"{evidence} {_STOP}" if level == "stop" else f"{evidence} {advice} {_WAY_OUT}"


def quoted(text: str, limit: int) -> str:
    # Redacted before it is cut to length, or half a secret would no longer be recognised.
    return one_line(redact(text[:20_000]), limit)
