"""Batch files: TOML with a `[[task]]` table for each task."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from mulligan.config.parse import convert, parse_toml
from mulligan.core.errors import UsageError
from mulligan.core.policy import Seconds
from mulligan.core.text import one_line

MAX_NAME = 100
Dollars = Annotated[float, Meta(gt=0, le=1e9)]


class _Shared(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Keys that the top of the file may set for every task. Whatever is left empty comes from the policy."""

    verify: tuple[str, ...] = ()
    agent: str = ""
    agent_cmd: str = ""
    agent_args: tuple[str, ...] = ()
    review: str = ""
    setup: str | None = None
    max_attempts: Annotated[int, Meta(ge=1)] | None = None
    max_time: Seconds | None = None


class Task(_Shared, frozen=True, kw_only=True):
    name: str = ""
    task: str = ""
    allow: tuple[str, ...] = ()
    exclude_tests: tuple[str, ...] = ()
    expect_fail: bool = False
    max_cost: Dollars | None = None


class _Top(_Shared, frozen=True, kw_only=True):
    max_cost: Dollars | None = None
    task: Any = ()


class Batch(NamedTuple):
    tasks: tuple[Task, ...]
    max_cost: float | None  # of all its tasks together


def parse_batch(data: bytes, name: str) -> Batch:
    table = parse_toml(data, name)
    top = convert(table, _Top, name)
    if top.agent and top.agent_cmd:
        raise UsageError(f"{name}: both `agent` and `agent_cmd` are set at the top; keep one")
    if not top.task or not isinstance(top.task, list) or not all(isinstance(each, dict) for each in top.task):
        raise UsageError(f"{name} has no task; start each with a line [[task]], then `name`, `task` and `verify`")
    shared = {key: value for key, value in table.items() if key in _Shared.__struct_fields__}
    tasks: dict[str, Task] = {}
    for number, own in enumerate(top.task, 1):
        task = _task(own, shared, name, number)
        if task.name in tasks:
            raise UsageError(f"{place(name, task.name)}: two tasks have this `name`; rename one")
        tasks[task.name] = task
    return Batch(tuple(tasks.values()), top.max_cost)


def place(file: str, task: str | int) -> str:
    """How an error names a task."""
    return f"{file}: task {task!r}"


def _task(own: dict[str, Any], shared: dict[str, Any], file: str, number: int) -> Task:
    name = one_line(own["name"], MAX_NAME + 1) if isinstance(own.get("name"), str) else ""
    where = place(file, name or number)
    if own.keys() & {"agent", "agent_cmd"}:
        shared = {key: value for key, value in shared.items() if not key.startswith("agent")}
    task = convert(shared | own | ({"name": name} if name else {}), Task, where)
    if not name or len(name) > MAX_NAME:
        raise UsageError(f"{where}: `name` is missing or too long; give one of up to {MAX_NAME} characters")
    if not task.task.strip():
        raise UsageError(f"{where}: `task` is missing or empty; say what is to be done")
    if task.agent and task.agent_cmd:
        raise UsageError(f"{where}: both `agent` and `agent_cmd` are set; keep one")
    if task.agent_args and task.agent_cmd:
        raise UsageError(f"{where}: `agent_args` is for a preset; put the arguments in `agent_cmd`")
    if ("verify" in own and not task.verify) or not all(check.strip() for check in task.verify):
        raise UsageError(f'{where}: `verify` is empty; give a shell command, as in verify = "pytest"')
    return task
