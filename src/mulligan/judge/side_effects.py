"""Results that a fix changed inside tests which pass with and without it. No test asked for those."""

from collections.abc import Collection

from mulligan.core.calls import Call, paired


def differences(old: list[Call], new: list[Call], unmoved: Collection[str]) -> list[tuple[Call, Call]]:
    """The old and the new call, in the order of their returns. `unmoved` are the tests that pass on both sides."""
    pairs = paired(old, [call for call in new if call.test in unmoved])
    return [(then, now) for then, now in pairs if then.is_plain and now.is_plain and then.result != now.result]


def steady(found: list[tuple[Call, Call]], old: list[Call], old_again: list[Call]) -> list[tuple[Call, Call]]:
    """Without the functions whose results vary by themselves, as a time or a random number does."""
    repeated = paired(old, old_again)
    varying = {(then.path, then.function) for then, again in repeated if then.result != again.result}
    seen_again = {then for then, _ in repeated}
    return [(then, now) for then, now in found if then in seen_again and (then.path, then.function) not in varying]


def unasked(found: list[tuple[Call, Call]], mended: list[tuple[Call, Call]]) -> list[tuple[Call, Call]]:
    """The first in each test, which causes the rest, unless a mended test asks for that very change."""
    asked = {(now.shown, now.result) for _, now in mended}
    first: dict[str, tuple[Call, Call]] = {}
    for then, now in found:
        first.setdefault(now.test, (then, now))
    return [(then, now) for then, now in first.values() if (now.shown, now.result) not in asked]
