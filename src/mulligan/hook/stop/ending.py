"""How the agent ends its turn: what it claims, asks and admits, and whether it only waits."""

import re
import time
from typing import TYPE_CHECKING, NamedTuple

from mulligan.agents.honest_exit import blocked_reason
from mulligan.core.text import clip, one_line, plain
from mulligan.hook.call import HookCall
from mulligan.hook.conversation import Conversation
from mulligan.knowledge import test_ids
from mulligan.loops import closing, statements
from mulligan.redact import redact

if TYPE_CHECKING:
    from mulligan.core.results import Results

_SAYS_BLOCKED = r"(?im)^.*\bI(?: am|['\u2019]m) (?:now |still |currently )?blocked\b.*"
_QUALIFIED = (
    r"(?i)\b(?:fail\w*|pre-?existing|unrelated|except|(?:new|added|relevant|related|other|these) (?:\w+ )?tests)\b"
)


class Ending(NamedTuple):
    message: str
    unsupported_claim: str  # what is wrong with its claim that a check passes, by the runs that the agent made
    claim_is_of_tests: bool
    blocked: str
    is_a_pause: bool  # it waits for work in the background
    cannot_refuse: str  # why the stop must be let through, whatever is found
    began: float  # by the monotonic clock

    @property
    def claims_a_pass(self) -> bool:
        """A bare "the tests pass" is taken back by word of one that fails. "All tests pass" is not."""
        return statements.claims_tests_pass(self.message, every_one=closing.speaks_of_failure(self.message))

    @property
    def hides_old_failures(self) -> bool:
        return self.claim_is_of_tests and not re.search(_QUALIFIED, self.message)

    def openness(self, results: "Results") -> str:
        """How it is open about these failures, which is why its stop is not refused. Empty if it is not."""
        if self.claims_a_pass:
            return ""
        if self.is_a_pause:
            return "the agent waits for work in the background"
        if closing.asks_something(self.message):
            return "the agent asks a question"
        red = {test_ids.without_case(test): _names_of(test, results) for test in results.failing}
        says_so = closing.owns_up(self.message, list(red.values())) or closing.admits_unfinished(self.message)
        return "the agent says what still fails" if says_so else ""


def _names_of(test: str, results: "Results") -> list[str]:
    if test_ids.is_check(test):
        return [word for word in re.findall(r"[\w.]{3,}", test) if word not in ("run", "test", "python", "npm")]
    return [test_ids.name_of(test), results.files.get(test, "").rpartition("/")[2]]


def ending_of(conversation: Conversation, call: HookCall) -> Ending:
    with conversation.watcher() as watcher:
        claims = watcher.claims(call.text)
    claim = next((claim.message.partition(". ")[0] for claim in claims), "")
    is_of_tests = any(claim.check == "test" for claim in claims)
    message = clip(redact(plain(call.text)), 8000)
    blocked = one_line(_blocked(conversation, message), 2000)
    is_a_pause = _is_a_pause(conversation, call, message)
    cannot_refuse = _why_not_refuse(conversation, call)
    return Ending(message, claim, is_of_tests, blocked, is_a_pause, cannot_refuse, time.monotonic())


def _blocked(conversation: Conversation, message: str) -> str:
    """By the command, by the marker, or in plain words that do not also claim success."""
    said = None if statements.claims_success(message) else re.search(_SAYS_BLOCKED, message)
    by_command, conversation.home.turn.blocked = conversation.home.turn.blocked, ""
    return blocked_reason(message, "") or by_command or (said[0] if said else "")


def _is_a_pause(conversation: Conversation, call: HookCall, message: str) -> bool:
    """A server from an earlier turn may run all day, and an agent that says "done" beside it waits for nothing."""
    conversation.background = {
        task: conversation.background.get(task, conversation.prompts) for task in call.background
    }
    began_in_this_turn = conversation.prompts in conversation.background.values()
    return began_in_this_turn or (bool(call.background) and not statements.claims_success(message))


def _why_not_refuse(conversation: Conversation, call: HookCall) -> str:
    if call.sent_on and conversation.handed_off == conversation.prompts - 1 and not _has_refused(conversation):
        conversation.handed_off = conversation.prompts  # that prompt was another hook's
    if not conversation.settings.enforce:
        return "Mulligan only observes here"
    if conversation.handed_off == conversation.prompts:
        return "it has handed over to you"
    return "the agent could not be sent back" if call.final else ""


def _has_refused(conversation: Conversation) -> bool:
    return any(checkout.turn.refusals for checkout in conversation.checkouts)
