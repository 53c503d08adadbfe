"""`mulligan batch --temporal`: submits each task once, and follows it. The runs go on if this process ends."""

import asyncio
import os
import re
from pathlib import Path

from temporalio.client import Client

from mulligan.batch.board import Board, News, problem_of
from mulligan.batch.ledger import Fleet
from mulligan.batch.orders import Assignment
from mulligan.core.errors import UsageError
from mulligan.fleet.connection import connect
from mulligan.fleet.link import Link
from mulligan.fleet.messages import Answer
from mulligan.git import GitFailed, users_git

_LOOKS_A_SECOND = 30  # at the server, over all tasks


def locate(root: Path, address: str, queue: str, remote: str) -> Fleet:
    if not address.strip() or not queue.strip():
        raise UsageError("--temporal and --queue cannot be empty; give an address such as localhost:7233")
    try:
        url = users_git(root).text("remote", "get-url", "--", remote)
    except GitFailed:
        raise UsageError(
            f"a fleet shares work through a git remote, and {root} has none named {remote!r}; "
            "add one that the workers can push to, or name it with --remote"
        ) from None
    if ":" not in url.partition("/")[0]:
        url = os.path.realpath(Path(users_git(root).text("rev-parse", "--show-toplevel"), os.path.expanduser(url)))
    url = re.sub(r"^(https?://)[^/]*@", r"\1", url)  # each worker has credentials of its own
    return Fleet(address, queue, remote, re.sub(r"^(\w+://[^/:@]*):[^/]*@", r"\1@", url))


def run_all(assignments: list[Assignment], jobs: int | None, board: Board) -> None:
    asyncio.run(_run_all(assignments, jobs or len(assignments), board))


async def _run_all(assignments: list[Assignment], jobs: int, board: Board) -> None:
    fleet = assignments[0].order.fleet
    assert fleet
    client = await connect(fleet.address)
    places = asyncio.Semaphore(jobs)
    interval = max(min(jobs, len(assignments)) / _LOOKS_A_SECOND, 0.3)

    async def see_to(assignment: Assignment) -> None:
        async with places:
            try:
                await _see_to(client, assignment, board, interval)
            except Exception as error:
                board.hear(assignment.order, problem_of(error))
            board.rested(assignment.order)

    tasks = [asyncio.create_task(see_to(each)) for each in assignments if not each.order.closed]
    while tasks and (await asyncio.wait(tasks, timeout=0.5))[1]:
        board.tick()


async def _see_to(client: Client, assignment: Assignment, board: Board, interval: float) -> None:
    def say(line: str) -> None:
        board.hear(assignment.order, News(line))

    if old := assignment.replaces:
        retired = Link(client, old, say)
        if await retired.look() and retired.open:
            say(f"the task or its surroundings have changed, so a new run takes the place of {old.run}")
            await retired.answer(await retired.bring_home(), Answer("stop"))
    link = Link(client, assignment.order, say)
    token = ""
    if not (standing := await link.look()):
        if assignment.order.branch or (assignment.state and assignment.state.status in ("abandoned", "halted")):
            return  # Temporal has since forgotten it
        await link.submit(assignment.spec)
        await link.bring_home()
    elif link.failed:
        await link.revive()
    elif link.open and standing.phase == "resting":
        state = await link.bring_home()
        cap = assignment._replace(state=state).nudge.max_cost
        if state.gate and (state.status == "blocked" or state.gate.approved or cap or state.spec.policy.channels):
            token = await link.answer(state, Answer("resume", max_cost=cap))
    await link.follow(token, interval)
