"""The answers to requests for permission, and what is read from a call, on messages of the shapes that agents send."""

import pytest

from mulligan.agents.acp.permissions import Permissions
from mulligan.agents.acp.stream import Stream, fault_of
from mulligan.agents.events import Event
from mulligan.agents.reading import Reading

OPTIONS = {kind: kind for kind in ("allow_always", "allow_once", "reject_always", "reject_once")}
LINES = "".join(f"line {number}\n" for number in range(20))


class Desk:
    def __init__(self, project, read_only=False):
        project.write({"a.py": LINES})
        (project.root / "out").symlink_to(project.root.parent)
        self.steps, self.screened = [], []
        self.reading = Reading(project.root, {}, {}, on_step=self.steps.append)
        self.stream = Stream(self.reading)
        self.permissions = Permissions(project.root, self.stream, read_only=read_only, screen=self.screened.append)

    def ask(self, options=OPTIONS, **fields):
        return self.permissions.choose(Event({"toolCallId": "1", **fields}), options)

    def hear(self, **fields):
        self.stream.update(Event({"sessionUpdate": "tool_call_update", "toolCallId": "1", **fields}))


def at(*paths):
    return [{"path": path} for path in paths]


def diff(old, new, path="a.py"):
    return {"type": "diff", "path": path, "oldText": old, "newText": new}


@pytest.mark.parametrize(
    ("call", "to_work", "to_advise"),
    [
        ({"kind": "read", "locations": at("a.py")}, True, True),
        ({"kind": "search", "title": "add"}, True, True),
        ({"kind": "edit", "locations": at("a.py")}, True, False),
        ({"kind": "move", "locations": at("a.py", "b.py")}, True, False),
        ({"kind": "execute", "title": "ls"}, True, False),
        ({"kind": "read", "locations": at("../secret")}, False, False),
        ({"kind": "edit", "content": [diff(None, "x", "out/b.py")]}, False, False),
        ({"kind": "edit", "locations": at("a.py"), "rawInput": {"file_path": "~/.profile"}}, False, False),
        ({"kind": "edit", "title": "names no file"}, False, False),
        ({"kind": "fetch"}, False, False),
        ({"kind": "switch_mode"}, False, False),
        ({}, False, False),
    ],
)
@pytest.mark.parametrize("read_only", [False, True])
def test_edits_in_the_workspace_and_commands_are_allowed_once(project, call, to_work, to_advise, read_only):
    is_allowed = to_advise if read_only else to_work
    assert Desk(project, read_only).ask(**call) == ("allow_once" if is_allowed else "reject_once")


def test_always_is_never_chosen_and_the_run_learns_that_the_agent_could_not_work(project):
    desk = Desk(project)
    assert desk.ask({"allow_always": "yes", "reject_always": "no"}, kind="edit", locations=at("a.py")) is None
    assert "no option to allow it just once" in desk.reading.refusal


def test_a_refusal_is_explained_only_to_an_agent_that_stopped_at_it(project):
    desk = Desk(project)

    def says(text):
        desk.hear(sessionUpdate="agent_message_chunk", content={"text": text})
        desk.stream.end_words()

    desk.ask(kind="fetch", title="Open the page")
    desk.hear(status="failed")
    says("Info: Operation cancelled by user")
    assert "- Open the page: only reading" in desk.permissions.explanation()
    desk.ask(kind="fetch")
    desk.hear(toolCallId="2", kind="read", status="completed")
    says("I did without it.")
    assert desk.permissions.explanation() == ""
    assert [step.kind for step in desk.steps] == ["other", "say", "other", "read", "say"]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ({"content": [diff(LINES, "whole\n")]}, "whole\n"),
        ({"content": [diff(None, "afresh\n")]}, "afresh\n"),
        ({"content": [diff("line 3\n", ""), diff("line 19\n", "")]}, LINES.replace("line 3\n", "")[:-8]),
        ({"rawInput": {"filePath": "a.py", "oldString": "line 0", "newString": "x"}}, LINES.replace("line 0", "x")),
        ({"kind": "delete", "locations": at("a.py")}, None),
    ],
    ids=["whole", "afresh", "parts", "arguments", "delete"],
)
def test_the_screen_gets_the_file_as_the_edit_would_leave_it(project, call, result):
    desk = Desk(project)
    desk.hear(**{"kind": "edit", "status": "pending", **call})
    assert desk.ask() == "allow_once" and desk.screened == [{"a.py": result and result.encode()}]


def test_an_edit_that_cannot_be_foreseen_is_left_to_be_judged_afterwards(project):
    desk = Desk(project)
    assert desk.ask(kind="edit", content=[diff("not there", "x")]) == "allow_once" and desk.screened == []


def test_a_step_has_the_lines_that_an_edit_changed_and_tells_reads_of_one_file_apart(project):
    desk = Desk(project)
    desk.hear(kind="edit", status="completed", content=[diff(LINES, LINES.replace("line 5", "five"))])
    for line in 1, 100:
        desk.hear(
            sessionUpdate="tool_call", kind="read", status="completed", locations=[{"path": "a.py", "line": line}]
        )
    edit, first, second = desk.steps
    assert (edit.kind, edit.paths, edit.new) == ("edit", ("a.py",), "line 3\nline 4\nfive\nline 6\nline 7\n")
    assert (first.kind, first.paths) == ("read", ("a.py",)) and first.action != second.action


def test_only_dollars_are_cost_and_tokens_count_once(project):
    desk = Desk(project)
    desk.stream.usage(Event({"cost": {"amount": 3, "currency": "credits"}, "cumulativeUsage": {"inputTokens": 9}}))
    desk.stream.result(Event({"usage": {"inputTokens": 9}}))
    assert (desk.reading.cost, desk.reading.tokens_in) == (None, 9)


@pytest.mark.parametrize(
    ("code", "words", "kind"),
    [
        (429, "slow down", "rate_limit"),
        (401, "bad key", "auth"),
        (-32003, "Later", "rate_limit"),
        (-32004, "Later", "overload"),
        (-32003, "Your credit balance is too low", "auth"),
        (-32603, "Internal error: the tool is broken", None),
    ],
)
def test_an_error_is_a_fault_by_its_code_or_its_words(code, words, kind):
    assert getattr(fault_of(code, words), "kind", None) == kind
