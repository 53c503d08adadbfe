"""Reads an agent's messages as a preset's stream is read: leniently, and with the fields that the SDK would drop."""

import re

from mulligan.agents.acp.calls import Call
from mulligan.agents.events import Event
from mulligan.agents.faults import Kind, provider_fault
from mulligan.agents.reading import MAX_TEXT, Reading
from mulligan.core.agent import ProviderFault
from mulligan.core.text import clip

_MOST_CALLS = 1000  # that are remembered
_RETRY_NOTICE = r"\[Retry \d+/\d+\] (.*)"  # Gemini CLI's own, which it sends as a thought
_ERROR_CODES: dict[int, Kind] = {-32000: "auth", -32003: "rate_limit", -32004: "overload"}


class Stream:
    def __init__(self, reading: Reading) -> None:
        self.went_on = False  # since the last refusal, it has made another call and then spoken
        self._called_again = False
        self._reading = reading
        self._calls: dict[str, Call] = {}
        self._words, self._words_are = "", ("", "")  # their kind, and the id of their message
        self._counts_tokens_as_it_goes = False

    def update(self, update: Event) -> None:
        text = update["content"]["text"].text
        match kind := update["sessionUpdate"].text:
            case "agent_thought_chunk" if notice := re.match(_RETRY_NOTICE, text):
                self.end_words()
                self._reading.retrying(provider_fault(notice[1]) or ProviderFault("overload", notice[1]), text)
            case "agent_message_chunk" | "agent_thought_chunk":
                self._add_words(text, (kind, update["messageId"].text))
            case "tool_call" | "tool_call_update":
                self._follow(self.call(update))

    def usage(self, update: Event) -> None:
        """Both figures are of the whole conversation."""
        reading, tokens = self._reading, update["cumulativeUsage"]
        is_in_dollars = update["cost"]["currency"].text == "USD"
        if is_in_dollars and (cost := update["cost"]["amount"].number):  # 0 is for a model of unknown price
            reading.cost = reading.since_resume("cost", cost)
        if tokens:
            self._counts_tokens_as_it_goes = True
            reading.count_since_resume(tokens["inputTokens"].integer, tokens["outputTokens"].integer)

    def result(self, result: Event) -> None:
        """Of any request. A session's names its model, and a turn's may count its tokens."""
        reading, options = self._reading, result["configOptions"].members
        chosen = (option["currentValue"].text for option in options if option["category"].text == "model")
        reading.model = next(chosen, "") or result["models"]["currentModelId"].text or reading.model
        if not self._counts_tokens_as_it_goes:
            reading.add_tokens(result["usage"]["inputTokens"].integer, result["usage"]["outputTokens"].integer)

    def call(self, fields: Event) -> Call:
        """The call that these fields are about, brought up to date."""
        self.end_words()
        key = fields["toolCallId"].text[:200]
        known = self._calls.get(key)
        id_is_used_again = known and known.has_ended and fields["sessionUpdate"].text != "tool_call_update"
        call = self._calls[key] = known if known and not id_is_used_again else Call(key)
        if len(self._calls) > _MOST_CALLS:
            del self._calls[next(iter(self._calls))]
        call.update(fields)
        return call

    def begin(self, call: Call) -> None:
        if not call.has_begun:
            call.has_begun = self._called_again = True
            self._reading.called(call.key, call.tool, call.arguments)

    def refuse(self, call: Call, reason: str, *, holds_the_work_up: bool) -> None:
        self._reading.returned(call.key, reason, failed=True, refused=holds_the_work_up)
        self.went_on = self._called_again = False
        call.end()

    def end_words(self) -> None:
        words, self._words = self._words, ""
        if self._words_are[0] == "agent_thought_chunk":
            self._reading.thought(words)
        elif words.strip():
            self.went_on = self._called_again  # words alone may be the CLI's own, as it ends the turn
            self._reading.said(words)

    def _add_words(self, text: str, words_are: tuple[str, str]) -> None:
        if words_are != self._words_are:
            self.end_words()
        self._reading.answered()
        self._words, self._words_are = clip(self._words + text, 8 * MAX_TEXT), words_are

    def _follow(self, call: Call) -> None:
        """While a call is pending, its arguments may be incomplete."""
        status = call["status"].text
        if call.has_ended or status in ("", "pending"):
            return
        self.begin(call)
        if status in ("completed", "failed"):
            self._reading.returned(call.key, call.output, call.exit_code, failed=status == "failed")
            call.end()


def words_of(message: str, data: Event) -> str:
    """Of an error. Many say only "Internal error", and have the cause in their data."""
    details = (detail for detail in (data.text, data["details"].text, data["message"].text) if detail not in message)
    return ": ".join([message, *details])


def fault_of(code: int, words: str) -> ProviderFault | None:
    """Gemini CLI gives the provider's HTTP status as the code."""
    is_a_status = code in range(400, 600)
    return provider_fault(words, code if is_a_status else None, labelled=_ERROR_CODES.get(code))
