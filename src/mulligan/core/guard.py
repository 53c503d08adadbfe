"""The exhaustion guard: may work go on, given the health of the means of recovery?"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

MECHANISMS = ("snapshot", "restore", "verifier", "journal", "agent", "fallback", "channel")
READ_ONLY = ("read",)  # the default envelope: the kinds of operation that are safe with recovery broken

# A failure does not exhaust recovery while something else does the same job. The terminal and the journal always
# carry a hand-off, and a spare agent that nobody needs is no loss.
_BACKED_UP_BY = {"agent": "fallback", "fallback": "agent", "channel": "journal"}


class Receipt(Struct, frozen=True, omit_defaults=True):
    """The health of one mechanism, from a real probe or a real outcome."""

    mechanism: str
    healthy: bool
    detail: str = ""
    phantom: bool = False  # it reported success, and the evidence disagrees or is missing
    recovering: bool = False  # it failed while making up for another failure
    at: float = 0.0
    configured: bool = True  # one that is not has not failed, and stands in for nothing


_Verdict = Literal["functional", "phantom-recovery-suspected", "degraded", "halt"]
_Classification = Literal["SINGLE_MECHANISM_FAILED", "CASCADED_FAILURE", "RECURSIVE_EXHAUSTION"]


class Assessment(Struct, frozen=True):
    verdict: _Verdict
    classification: _Classification | None
    last_good: str  # the signature of the last known good state; empty if there is none
    envelope: tuple[str, ...]  # what may still be done
    receipts: tuple[Receipt, ...]
    digest: str = ""

    @property
    def may_proceed(self) -> bool:
        return self.verdict in ("functional", "degraded")


def latest(receipts: Iterable[Receipt]) -> tuple[Receipt, ...]:
    """The newest receipt of each mechanism."""
    return tuple({receipt.mechanism: receipt for receipt in receipts}.values())


def has_failed(receipt: Receipt) -> bool:
    return receipt.phantom or not receipt.healthy


def complaints(receipts: Iterable[Receipt]) -> list[str]:
    return [f"{receipt.mechanism} failed: {receipt.detail}" for receipt in receipts if has_failed(receipt)]


def assess(
    receipts: Iterable[Receipt], last_good: str = "", operation: str = "write", envelope: Iterable[str] = READ_ONLY
) -> Assessment:
    """Judge the next `operation`. A phantom comes first: a mechanism that lies makes every other receipt doubtful."""
    current = latest(receipts)
    failed = [receipt for receipt in current if has_failed(receipt)]
    working = {receipt.mechanism for receipt in current if receipt.configured and not has_failed(receipt)}
    every_failure_is_backed_up = all(_BACKED_UP_BY.get(receipt.mechanism) in working for receipt in failed)
    safe_operations = tuple(envelope)

    verdict: _Verdict
    if any(receipt.phantom for receipt in failed):
        verdict = "phantom-recovery-suspected"
    elif every_failure_is_backed_up:
        verdict = "functional"
    elif last_good and operation in safe_operations:
        verdict = "degraded"
    else:
        verdict = "halt"
    allowed = safe_operations if verdict == "degraded" else ()
    found = Assessment(verdict, _classification(failed), last_good, allowed, current)
    return msgspec.structs.replace(found, digest=hashlib.sha256(msgspec.json.encode(found)).hexdigest())


def _classification(failed: Sequence[Receipt]) -> _Classification | None:
    if not failed:
        return None
    if any(receipt.recovering for receipt in failed):
        return "RECURSIVE_EXHAUSTION"
    return "CASCADED_FAILURE" if len(failed) > 1 else "SINGLE_MECHANISM_FAILED"
