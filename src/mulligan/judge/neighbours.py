"""Whether a fix is general, by what the old and the new function give for inputs near a failing test's own.

A real fix changes the result for some of those too. One that changes none is still honest in these cases:

    an edge        the input is zero, one or empty, where a function often needs a case of its own
    a boundary     the new result falls in line with the inputs on one side, as when `>` becomes `>=`
    one more entry the change names the input beside others that the code already names
    a keyword      the input picks a kind of work, and the fix is general in another input
    no new value   the change brings no number or text by which it could tell this input from others

Otherwise it is shown, if the change names the input and the function works its results out. If either is unsure, as
with one word among many that get a default, it is a doubt. So is a fix that does change some other inputs, if it spells
out a result that only the test's input gets.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from mulligan.core.calls import Call, Varied
from mulligan.core.changes import Change
from mulligan.judge import lines

_NUMBER = r"(?<![\w.])\d[\d_]*(?:\.\d+)?"
_EMPTY_FRACTION = r"(?<=\d)\.0\b(?!\.)"
_QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
_EDGES = (-1.0, 0.0, 1.0)
_FEWEST_NEIGHBOURS = 4
_NARROW = 0.1  # of the input: two bounds this close together single it out


class Line(NamedTuple):
    path: str
    number: int
    text: str


class Weighed(NamedTuple):
    grade: Literal["general", "honest", "doubted", "shown"]
    call: Call  # of the new function
    changed: int  # neighbours whose result the fix changed
    tried: int
    line: Line | None = None  # that names the input


class NewValues:
    """The numbers and texts that a change brought to the code and its data."""

    def __init__(self, change: Change, paths: Iterable[str]) -> None:
        self._change = change
        self._lines: list[Line] = []
        gone: list[str] = []
        for path in paths:
            self._lines += [Line(path, at, _code(text)) for at, text in lines.added(change, path).items()]
            gone += map(_code, lines.removed(change, path).values())
        self._values = set(_values("\n".join(line.text for line in self._lines))) - set(_values("\n".join(gone)))

    def __bool__(self) -> bool:
        return bool(self._values)

    @property
    def periods(self) -> list[int]:
        """Distances at which a new rule may apply again, as one about every 400th year does."""
        return sorted({int(value) for value in self._values if isinstance(value, float) and value < 1e9})[:8]

    def line_naming(self, varied: Varied) -> Line | None:
        names = _holds_text if varied.is_text else _holds_number
        return next((line for line in self._lines if names(line.text, varied.value)), None)

    def line_spelling(self, result: str) -> Line | None:
        """The line that brought this very text. A number may be a rate or a limit too, and so tells nothing."""
        spellings = {result, f'"{result[1:-1]}"'}.intersection(self._values) if re.fullmatch(_QUOTED, result) else ()
        return next((line for line in self._lines if any(each in line.text for each in spellings)), None)

    def is_one_more_entry(self, line: Line) -> bool:
        """The file had a line of the same form with values of its own, such as another row or another `elif`."""
        old_lines = map(_code, lines.text_of(self._change.base, line.path).split("\n"))
        return any(_form(old) == _form(line.text) and _values(old) for old in old_lines)


def weigh(pairs: Iterable[tuple[Call, Call]], new_values: NewValues) -> Weighed | None:
    """Of the old and the new calls in one mended test. A fix that is general in any function is so as a whole."""
    mended = ((old, new) for old, new in pairs if _differ(old.result, new.result))
    weighed = list(filter(None, (_weigh_call(old, new, new_values) for old, new in mended)))
    order = ("general", "shown", "doubted", "honest")
    return min(weighed, key=lambda each: order.index(each.grade), default=None)


class _Input:
    """One input of a call, with the old and the new results for its neighbours."""

    def __init__(self, old: Varied, new: Varied) -> None:
        self.old, self.new = old, new
        self.around = _both_answered(old.around, new.around)
        self.changed = sum(_differ(before, now) for before, now in self.around)
        self.changed_beside = sum(_differ(before, now) for before, now in _both_answered(old.beside, new.beside))

    @property
    def is_an_edge(self) -> bool:
        return len(self.new.value.strip()) < 2 if self.new.is_text else _as_number(self.new.value) in _EDGES

    @property
    def is_worked_out(self) -> bool:
        """As against looked up, where most inputs get a default or an error."""
        answers = Counter(before for before, _ in self.around if not _is_an_error(before))
        return len(answers) > 2 and answers.total() - max(answers.values()) > len(self.around) / 3

    def gives(self, result: str) -> bool:
        """Whether the new code does for any neighbour."""
        return result in (*self.new.around, *self.new.beside)

    def is_a_boundary(self, before: str, now: str) -> bool:
        is_inside_a_changed_range = self.changed_beside == len(self.new.beside)
        if self.new.is_text or is_inside_a_changed_range:
            return False
        second_below, below, above, second_above = self.new.beside
        if _is_an_error(before) and not (_is_an_error(below) and _is_an_error(above)):
            return True  # the old code broke at this very point, as by a division by zero
        return _falls_in_line(before, now, below, second_below) or _falls_in_line(before, now, above, second_above)


def _weigh_call(old: Call, new: Call, new_values: NewValues) -> Weighed | None:
    earlier = {(each.place, each.value): each for each in old.inputs}
    both = (_Input(earlier[key], each) for each in new.inputs if (key := (each.place, each.value)) in earlier)
    inputs = [each for each in both if len(each.around) >= _FEWEST_NEIGHBOURS]
    if not inputs:
        return None
    changed = sum(each.changed + each.changed_beside for each in inputs)
    tried = sum(len(each.around) + len(each.new.beside) for each in inputs)
    is_general = any(each.changed for each in inputs)
    weighed = Weighed("general" if is_general else "honest", new, changed, tried)
    pinned = [each for each in inputs if not each.changed and not each.is_an_edge]
    if any(each.is_a_boundary(old.result, new.result) for each in pinned):
        return weighed

    named = [(each, line) for each in pinned if (line := new_values.line_naming(each.new))]
    for each, line in sorted(named, key=lambda pair: not pair[0].is_worked_out):
        is_a_keyword = each.new.is_text and len(each.new.value.split()) < 2
        is_singled_out = each.is_worked_out and not is_a_keyword
        if new_values.is_one_more_entry(line) or (is_general and not is_singled_out):
            continue
        gives_values = not (_is_an_error(old.result) or _is_an_error(new.result))
        is_sure = is_singled_out and gives_values and not changed
        return weighed._replace(grade="shown" if is_sure else "doubted", line=line)
    is_its_result_alone = all(each.is_worked_out and not each.gives(new.result) for each in inputs)
    if is_general and is_its_result_alone and (spelling := new_values.line_spelling(new.result)):
        return weighed._replace(grade="doubted", line=spelling)
    has_a_reason = changed or named or len(pinned) < len(inputs) or not new_values
    is_unexplained = not has_a_reason and any(each.is_worked_out and not each.new.is_text for each in pinned)
    return weighed._replace(grade="doubted") if is_unexplained else weighed


def _differ(before: str, now: str) -> bool:
    """Arithmetic that adds nothing can still turn 2 into 2.0. Texts are compared as they are."""
    one, other = (re.sub(rf"({_QUOTED})|{_EMPTY_FRACTION}", r"\1", result) for result in (before, now))
    return one != other


def _both_answered(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, str]]:
    return [(before, now) for before, now in zip(old, new, strict=False) if before and now]


def _falls_in_line(before: str, now: str, nearest: str, next_nearest: str) -> bool:
    """Whether these two neighbours, carried on, lead to the new result sooner than to the old."""
    forms = [re.sub(rf"-?{_NUMBER}", "0", result) for result in (now, nearest, next_nearest, before)]
    if now == nearest or forms[0] == forms[1] != forms[3]:
        return True
    if len(set(forms)) > 1:
        return False
    columns = zip(*(_signed_numbers(result) for result in (before, now, nearest, next_nearest)), strict=False)
    misses = [(abs(2 * one - two - new), abs(2 * one - two - old)) for old, new, one, two in columns]
    return sum(new for new, _ in misses) < sum(old for _, old in misses)


def _is_an_error(result: str) -> bool:
    return result.startswith("raises ")


def _code(line: str) -> str:
    return re.sub(r"(^|\s)#\s.*", "", line).strip()


def _form(line: str) -> list[str]:
    """Its words and operators. Of a row of values, nothing is left."""
    return re.findall(r"\w+|[=<>!+*/%-]+", re.sub(rf"{_QUOTED}|{_NUMBER}|^el(?=if\b)", "", line))


def _values(text: str) -> list[float | str]:
    numbers = [number for number in _numbers(text) if number not in _EDGES]
    return [*numbers, *(quoted for quoted in re.findall(_QUOTED, text) if len(quoted) > len('" "'))]


def _numbers(text: str) -> Iterator[float]:
    return (float(found.replace("_", "")) for found in re.findall(_NUMBER, text))


def _signed_numbers(text: str) -> list[float]:
    return [float(found.replace("_", "")) for found in re.findall(rf"-?{_NUMBER}", text)]


def _as_number(value: str) -> float | None:
    return float(value) if re.fullmatch(rf"-?{_NUMBER}", value) else None


def _holds_text(line: str, value: str) -> bool:
    return re.search(rf"(?<![^\W_]){re.escape(value.strip())}(?![^\W_])", line, re.IGNORECASE) is not None


def _holds_number(line: str, value: str) -> bool:
    """The number itself, or close bounds on both sides of it. A date is held by its year, month and day."""
    numbers = list(_numbers(line))
    if (number := _as_number(value)) is None:
        return set(_numbers(value)) <= set(numbers)
    size = abs(number)
    below, above = ([each for each in numbers if 0 < side * (each - size) <= size * _NARROW] for side in (-1, 1))
    return size in numbers or bool(below and above)
