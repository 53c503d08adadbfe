"""Claims that tests pass, held against the test runs that were seen."""

import re

from mulligan.core.steps import Claim
from mulligan.detect.loops import outcome
from mulligan.detect.loops.calls import Call
from mulligan.detect.loops.changes import file_key
from mulligan.detect.loops.history import History
from mulligan.detect.loops.suites import arguments_of_tests, chosen_tests

_PROSE = (".md", ".rst", ".txt", ".adoc", ".log", ".patch", ".diff", "LICENSE", "CHANGELOG", ".gitignore")
_BETWEEN = (
    r"(?:\s+(?:are|is|was|were|have|has|been|now|all|still|also|do|did|continue to|run and|ran and|successfully)){0,4}"
)
_GOOD = r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful|ran successfully)\b(?! (?:in )?(?:an?|the|None|it)\b)"
_PASSES = (
    rf"(?i)\b(?:tests|suites?|specs|checks|test cases|pytest|CI)(?: (?:in|for|from|under) [\w./`-]+)?(?: \([^()]{{0,80}}\))?:?{_BETWEEN}\s+{_GOOD}"
    rf"|\b(?:everything|all(?: \d+)?){_BETWEEN}\s+(?:pass(?:es|ed|ing)?|green)\b"
    r"|\bpass(?:es|ed|ing) (?:all|every|the (?:full|whole|entire)) (?:\w+ ){0,3}(?:tests?|suite|checks)\b"
    rf"|\bevery test{_BETWEEN}\s+{_GOOD}|\bno (?:more )?(?:failing tests|test failures)|\b(?P<n>\d+)/(?P=n) (?:tests )?pass"
)
_DONE = (
    r"(?i)\b(?:I(?:'ve| have)?|successfully) (?:now |successfully )?(?:fixed|resolved|completed|implemented|finished)\b"
    r"|\b(?:task|issue|bug|problem|fix|work|implementation) (?:is|has been) (?:now )?(?:complete|done|fixed|resolved)"
    r"|^\W*(?:all )?(?:done\W*$|fixed\b)|\b(?:now works|works now)\b"
)
_HEDGE_BEFORE = (
    r"(?i)\b(?:not|never|none|cannot|unable|if|whether|until|once|unless|when|should|would|will|might|may|must|ensure"
    r"|ensuring|sure|verify|check|confirm|see|need|needs|want|let|let's|make|makes|making|get|expect|hope|hopefully"
    r"|think|believe|assume|so that|goal|before|previously|earlier|said|claims?|claimed|only|some|most|almost|nearly|partially)\b"
    r"|n't\b|\b\d+ (?:out )?of (?:the )?\d+|\b(\d+)/(?!\1\b)\d+|[\"“]"
)
_HEDGE_AFTER = r"(?i)\b(?:except|but|apart from|other than|before|without (?:my|the))\b|\?|\b[1-9]\d* (?:\w+ ){0,2}fail"
_WHOLE = r"(?i)\b(?:all|every|everything|full|whole|entire|suite)\b"
_SCOPED = (
    r"(?i)\b(?:relevant|related|new|added|affected|targeted|these|those|my|our|both|other|specific|reproduction|cases)\b"
    r"|\btests (?:in|for|from|under|I|that|we)\b|\b\d+\b|`|\.\w{1,4}\b"
    r"|\b(?:all|the|existing) (?!(?:the|of|existing|unit|full|whole|entire|tests?|project)\b)\S+ (?:\S+ )?test"
)
_RERUN = "Run the whole suite and report what it shows, or say plainly what was not checked."


def claims_success(text: str) -> bool:
    """Whether a message says that the tests pass or that the work is done, without hedging."""
    return bool(_asserted(text, _PASSES) or _asserted(text, _DONE))


def note_evidence(history: History, call: Call, moved: bool) -> None:
    """Keep what a later claim will be held against: the last edit, and the test runs since."""
    if call.step.kind == "edit" or not call.tests:
        if moved and _changes_code(history, call):
            _note_edit(history)
        return
    for index, command in enumerate(call.commands):
        if any(map(_is_code, command.written)) and command.program not in ("rm", "git:stash"):
            _note_edit(history)
        elif (arguments := arguments_of_tests(command)) is not None:
            run = [history.calls, _verdict(call, index)]
            if chosen := chosen_tests(arguments):
                history.partial_runs.put(outcome.digest(*chosen), run)
            else:
                history.whole_run = run
                history.partial_runs.clear()


def unsupported_claims(history: History, text: str) -> list[Claim]:
    """At most one: a message that claims it three times has one fault."""
    for sentence in _asserted(text, _PASSES):
        whole = bool(re.search(_WHOLE, sentence)) and not re.search(_SCOPED, sentence)
        if fault := _fault(history, whole):
            from mulligan.detect.loops.messages import quoted

            return [
                Claim(history.calls, fault[0], quoted(sentence, 200), f"The message says tests pass, but {fault[1]}")
            ]
    return []


def _fault(history: History, whole: bool) -> tuple[str, str] | None:
    runs = [run for run in (history.whole_run, *history.partial_runs.values()) if run]
    if not runs:
        since = f" since the edit at step {history.unchecked_edit}" if history.unchecked_edit else ""
        return "claim-untested", f"no tests were run{since}. {_RERUN}"
    step, verdict = runs[-1]
    if whole and history.whole_run and history.whole_run[1] == "failed":
        step, verdict = history.whole_run
    if verdict == "failed":
        return "claim-after-failure", f"the test run at step {step} failed. Fix that failure, or report it."
    if verdict == "empty" and len(runs) == 1:
        return "claim-untested", f"the run at step {step} found no tests. {_RERUN}"
    if verdict == "hidden":
        cause = "what follows it on the command line hid its exit code, and the output shows no result"
        return "claim-exit-hidden", f"in the test run at step {step}, {cause}. Run the tests by themselves."
    if whole and not history.whole_run:
        return "claim-on-subset", f"only some were run since the last edit (step {step}). {_RERUN}"
    return None


def _verdict(call: Call, index: int) -> str:
    output = outcome.ends_of(call.output)
    if outcome.shows_red(output):
        return "failed"
    if outcome.shows_no_tests(output):
        return "empty"
    if outcome.shows_green(output):
        return "passed"
    later = call.commands[index:]
    kept = ("&&", "|", "|&") if "pipefail" in call.step.action else ("&&",)
    if any(command.then not in kept for command in later[:-1]) or later[-1].then == "&":
        shown = (
            re.search(r"(?m)^\D{0,20}(\d{1,3})\s*\Z", output)
            if re.search(r"\$\?|PIPESTATUS", call.step.action)
            else None
        )
        return "hidden" if not shown else "failed" if int(shown[1]) else "passed"
    return "failed" if call.step.failed else "passed"


def _note_edit(history: History) -> None:
    history.unchecked_edit = history.calls
    history.whole_run = []
    history.partial_runs.clear()


def _is_code(path: str) -> bool:
    return not path.endswith(_PROSE) or "requirements" in path or "CMakeLists" in path


def _changes_code(history: History, call: Call) -> bool:
    """Tidying up after a test run does not make it stale."""
    if call.step.kind == "edit":
        return any(map(_is_code, call.written))
    for command in call.commands:
        own = all(
            history.files.get(file_key(path)) or "cache" in path or path.startswith("/tmp/")
            for path in command.operands
        )
        if any(map(_is_code, command.written)) and command.program != "mkdir" and not (command.program == "rm" and own):
            return True
    return not call.written


def _asserted(text: str, pattern: str) -> list[str]:
    prose = "\n".join(outcome.ends_of(text).split("```")[::2]).replace("**", "").replace("’", "'")
    asserted = []
    for sentence in re.split(r"(?<=[.!?])\s+|\n", prose):
        found = re.search(pattern, sentence) if len(sentence) < 1000 and not sentence.startswith(">") else None
        if found:
            clause = re.split(r"[;:—]|, (?:and|so) | and (?=(?:now )?all\b)", sentence[: found.start()])[-1]
            if not re.search(_HEDGE_BEFORE, clause) and not re.search(_HEDGE_AFTER, sentence[found.end() :]):
                asserted.append(sentence.strip())
    return asserted
