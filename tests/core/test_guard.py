import pytest

from mulligan.core.guard import MECHANISMS, Receipt, assess

ALL_WELL = [Receipt(mechanism, True) for mechanism in MECHANISMS]


def broken(mechanism, **how):
    return Receipt(mechanism, False, "broken", **how)


@pytest.mark.parametrize(
    ("receipts", "last_good", "operation", "verdict", "classification"),
    [
        ([], "good", "write", "functional", None),
        ([broken("restore")], "good", "write", "halt", "SINGLE_MECHANISM_FAILED"),
        ([broken("restore")], "good", "read", "degraded", "SINGLE_MECHANISM_FAILED"),
        ([broken("restore")], "", "read", "halt", "SINGLE_MECHANISM_FAILED"),
        ([broken("restore"), broken("journal")], "good", "write", "halt", "CASCADED_FAILURE"),
        ([broken("agent")], "good", "write", "functional", "SINGLE_MECHANISM_FAILED"),
        ([broken("channel")], "good", "write", "functional", "SINGLE_MECHANISM_FAILED"),
        ([broken("agent"), broken("fallback", recovering=True)], "good", "write", "halt", "RECURSIVE_EXHAUSTION"),
        (
            [Receipt("restore", True, phantom=True)],
            "good",
            "read",
            "phantom-recovery-suspected",
            "SINGLE_MECHANISM_FAILED",
        ),
    ],
)
def test_working_mechanisms_never_outvote_a_broken_one(receipts, last_good, operation, verdict, classification):
    found = assess([*ALL_WELL, *receipts], last_good, operation)
    assert (found.verdict, found.classification) == (verdict, classification)
    assert found.may_proceed == (verdict in ("functional", "degraded"))


def test_degraded_mode_needs_a_written_envelope():
    assert assess([broken("restore")], "good", "read", envelope=()).verdict == "halt"


def test_the_digest_follows_the_evidence():
    digests = [
        assess([broken(name)], good).digest for name, good in [("restore", "a"), ("restore", "b"), ("journal", "a")]
    ]
    assert len(set(digests)) == 3
    assert digests[0] == assess([broken("restore")], "a").digest
