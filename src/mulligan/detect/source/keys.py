"""What a special case is keyed on: a base case, an odd value or a sample."""

from collections.abc import Sequence

from mulligan.detect.source.cases import Case, Pin
from mulligan.detect.source.particularity import is_common, is_made_up, is_odd_number, is_sample, is_term, particularity


def is_base_case(key: Sequence[Pin], answer: object) -> bool:
    """For two or three, a base case has a plain answer too: no number beyond them, and no sample."""
    few = [pin.value for pin in key if pin.value in (2, 3)]
    is_a_larger_number = isinstance(answer, int | float) and abs(answer) > max(few, default=0)
    has_an_odd_answer = is_a_larger_number or is_odd_number(answer) or is_sample(answer)
    is_for_several = len(_data_in(key)) > 1 and particularity(answer) > 0
    return all(is_common(pin.value) for pin in key) and not (few and (has_an_odd_answer or is_for_several))


def is_odd_key(key: Sequence[Pin]) -> bool:
    """An odd number, or two values at once that are not both words."""
    values = _data_in(key)
    return any(map(is_odd_number, values)) or (len(values) > 1 and not all(map(is_term, values)))


def is_sample_key(key: Sequence[Pin]) -> bool:
    """A list, a sentence, a made-up name such as `foo`, or three values at once."""
    return any(pin.whole and (is_sample(pin.value) or is_made_up(pin.value)) for pin in key) or len(_data_in(key)) > 2


def says_something(case: Case) -> bool:
    """Its answer is a constant, and more than a flag, a null or a zero."""
    return particularity(case.answer) > 0


def _data_in(key: Sequence[Pin]) -> list[object]:
    """The numbers and texts that are compared whole, as against flags, nulls and members of an enumeration."""
    return [pin.value for pin in key if pin.whole and type(pin.value) in (int, float, str) and pin.value != ""]
