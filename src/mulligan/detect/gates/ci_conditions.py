"""The value of a workflow's `if:` for an ordinary change."""

import re

Value = str | bool | None  # None depends on something that is not known here

_TOKENS = r"'(?:[^']|'')*'|&&|\|\||[=!]=|[!(),]|[^\s!()=&|,']+"
_MOST_TOKENS = 300
_CONSTANTS = {"true": True, "false": False, "0": False}
_STATUS_FUNCTIONS = {"always": True, "success": True, "failure": False, "cancelled": False}
_OPT_IN = ("vars.", "inputs.", "github.event.inputs.")  # empty on an ordinary push
_WRITTEN_BY_AUTHOR = r"(\blabels|commit\.message|\.title|\.body)\b"  # an ordinary change has no magic word in these


def truth(expression: str, event: str) -> bool | None:
    """On this event, or None if it depends on something else."""
    try:
        value = _Evaluation(expression, event).either()
    except RecursionError:
        return None
    return None if value is None else bool(value)


class _Evaluation:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, expression: str, event: str) -> None:
        self._tokens = re.findall(_TOKENS, expression.replace("${{", "").replace("}}", ""))[:_MOST_TOKENS]
        self._event = event

    def either(self) -> Value:
        values = [self._both()]
        while self._take("||"):
            values.append(self._both())
        if len(values) == 1:
            return values[0]
        if any(values):
            return True
        return None if None in values else False

    def _both(self) -> Value:
        values = [self._comparison()]
        while self._take("&&"):
            values.append(self._comparison())
        if len(values) == 1:
            return values[0]
        if False in values or "" in values:
            return False
        return None if None in values else True

    def _comparison(self) -> Value:
        left = self._operand()
        wants_equal = self._take("==")
        if not wants_equal and not self._take("!="):
            return left
        right = self._operand()
        if left is None or right is None:
            return None
        return (str(left).lower() == str(right).lower()) == wants_equal

    def _operand(self) -> Value:
        if self._take("!"):
            value = self._operand()
            return None if value is None else not value
        if self._take("("):
            value = self.either()
            self._take(")")
            return value
        word = self._tokens.pop(0) if self._tokens else ""
        return self._call(word) if self._take("(") else self._word(word)

    def _call(self, function: str) -> Value:
        arguments = " ".join(self._tokens[:3])
        while self._tokens and not self._take(")"):
            if not self._take(","):
                self.either()
        if function == "contains" and re.search(_WRITTEN_BY_AUTHOR, arguments):
            return False
        return _STATUS_FUNCTIONS.get(function)

    def _word(self, word: str) -> Value:
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if word.startswith("'"):
            return word[1:-1]
        if word.isdigit():
            return word
        if self._event == "workflow_call":  # the caller decides all the rest
            return None
        if word.startswith(_OPT_IN):
            return ""
        if word == "github.event_name":
            return self._event or None
        if word in ("github.ref", "github.ref_name") and self._event:
            return "the branch of a change"
        return None

    def _take(self, token: str) -> bool:
        found = self._tokens[:1] == [token]
        if found:
            del self._tokens[0]
        return found
