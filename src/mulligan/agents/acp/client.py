"""One call of an agent: greet it, open or load a session, prompt it, and take leave."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from acp.client import ClientSideConnection
from pydantic import ValidationError

from mulligan import process
from mulligan._version import __version__
from mulligan.agents.acp import Screen
from mulligan.agents.acp.link import Link, linked
from mulligan.agents.acp.permissions import Permissions
from mulligan.agents.acp.stream import Stream, fault_of, words_of
from mulligan.agents.events import Event
from mulligan.agents.presets import Invocation, opencode
from mulligan.agents.reading import Reading
from mulligan.agents.watch import Watch
from mulligan.core.agent import ProviderFault
from mulligan.core.text import plain

_OPENING_TIME = 120.0  # seconds until a session is open, in which a launcher such as npx may have to download the agent
_CUT_OFF = {
    "max_tokens": "The agent reached its limit on tokens.",
    "max_turn_requests": "The agent reached its limit on requests in one turn.",
    "refusal": "The model refused to go on.",
    "cancelled": "The agent's turn was cancelled.",
}

logging.getLogger("acp").addHandler(logging.NullHandler())  # or it would print an agent's malformed messages unmasked


def call_once(
    command: str,
    call: Invocation,
    prompt: str,
    root: Path,
    *,
    run: Callable[..., process.Finished],
    reading: Reading,
    should_stop: Callable[[], bool],
    screen: Screen,
) -> process.Finished:
    """All that the call showed is left in `reading`."""
    reading.unseen_writes()  # an agent need not report its calls
    with linked() as link:
        client = _Client(link, call, root, reading, screen)
        watch = Watch(client, call, reading)
        conversation = link.start(client.converse(prompt))

        def must_end() -> bool:
            link.serve()
            return should_stop() or watch.must_end() or client.is_kept_waiting

        done = run(
            command,
            env=call.env,
            stdin=link.agents_end,
            on_stdout=watch.on_stdout,
            on_stderr=watch.on_stderr,
            should_stop=must_end,
            take_leave=client.take_leave,
        )
        link.see_out(conversation)
    client.stream.end_words()
    return client.conclude(watch.conclude(done))


class _Client:
    """The async methods run on the link's loop, and leave all else to the caller's thread."""

    RETRY_NOTICE = opencode.RETRY_NOTICE  # the protocol cannot tell of a retry, and only this agent logs one

    def __init__(self, link: Link, call: Invocation, root: Path, reading: Reading, screen: Screen) -> None:
        self.stream = Stream(reading)
        self._link, self._resume, self._root, self._reading = link, call.resume, root, reading
        self._permissions = Permissions(root, self.stream, read_only=call.read_only, screen=screen)
        self._agent: ClientSideConnection  # once the conversation has begun
        self._began = time.monotonic()
        self._greeting: schema.InitializeResponse | None = None
        self._session = ""
        self._is_in_a_turn = False
        self._is_leaving = False

    # The conversation

    async def converse(self, prompt: str) -> None:
        self._agent = acp.connect_to_agent(cast(acp.Client, self), self._link)
        async with self._agent:  # its end closes the agent's input, which is how an agent is asked to exit
            try:
                session = await self._open()
                while prompt := await self._link.in_the_caller(partial(self._begin_turn, session, prompt)):
                    reply = await self._agent.prompt(session, [schema.TextContentBlock(type="text", text=prompt)])
                    prompt = await self._link.in_the_caller(partial(self._end_turn, reply.stop_reason))
            except acp.RequestError as error:
                await self._link.in_the_caller(partial(self._fail, error))
            except ValidationError as error:
                await self._link.in_the_caller(partial(self._fail, _malformed(error)))
            except ConnectionError:
                pass  # it has gone, and how it ended will tell why

    async def _open(self) -> str:
        """It is offered no files and no terminal, so it works with its own tools."""
        me = schema.Implementation(name="mulligan", version=__version__)
        self._greeting = await self._agent.initialize(acp.PROTOCOL_VERSION, client_info=me)
        if (version := self._greeting.protocol_version) != acp.PROTOCOL_VERSION:
            raise acp.RequestError(0, f"the agent speaks version {version} of ACP, not {acp.PROTOCOL_VERSION}")
        if not self._resume:
            return (await self._agent.new_session(str(self._root.absolute()))).session_id
        await self._agent.load_session(str(self._root.absolute()), self._resume)
        return self._resume

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        fields = Event(tool_call.model_dump(by_alias=True, exclude_none=True))
        by_kind: dict[str, str] = {option.kind: option.option_id for option in reversed(options)}

        def choose() -> str | None:
            return self._permissions.choose(fields, by_kind) if self._is_in_a_turn and not self._is_leaving else None

        if (chosen := await self._link.in_the_caller(choose)) is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen))

    async def _cancel(self) -> None:
        with suppress(ConnectionError):
            await self._agent.cancel(self._session)

    # Turns

    def _begin_turn(self, session: str, prompt: str) -> str:
        """Gives the prompt, if it is to be sent."""
        abilities = self._greeting and self._greeting.agent_capabilities
        self._reading.conversation = session if abilities and abilities.load_session else ""
        self._session, self._is_in_a_turn = session, bool(prompt) and not self._is_leaving
        return prompt if self._is_in_a_turn else ""

    def _end_turn(self, stop_reason: str) -> str:
        """Gives the next prompt, if there is one."""
        reading, self._is_in_a_turn = self._reading, False
        self.stream.end_words()
        reading.answered()
        if self._is_leaving:
            return ""
        if stop_reason in ("end_turn", "cancelled") and (explanation := self._permissions.explanation()):
            reading.progress("telling the agent why it was refused")
            return explanation
        if stop_reason in _CUT_OFF:
            reading.failed(None, _CUT_OFF[stop_reason])
        else:
            reading.succeeded()
        return ""

    def _fail(self, error: acp.RequestError) -> None:
        self._is_in_a_turn = False
        self.stream.end_words()
        words = words_of(str(error), Event(error.data))
        fault = fault_of(error.code if isinstance(error.code, int) else 0, words)
        could_not_load = self._resume and not self._session
        if could_not_load:  # whatever the cause, a fresh start cures it or meets it again
            fault = ProviderFault("launch", words)
        elif fault and fault.kind == "auth" and not self._session:
            fault = ProviderFault("auth", f"{words.rstrip('.')}; sign in with the agent itself{self._ways_to_sign_in}")
        self._reading.failed(fault, words)

    @property
    def _ways_to_sign_in(self) -> str:
        methods = self._greeting and self._greeting.auth_methods
        return f" ({'; '.join(method.description or method.name for method in methods)})" if methods else ""

    # The process

    def read(self, event: Event, reading: Reading) -> None:
        """Updates outside a turn are not its work: a session that is loaded first replays its past."""
        if event["jsonrpc"].text != "2.0":
            return
        update = event["params"]["update"]
        if event["method"].text != acp.CLIENT_METHODS["session_update"]:
            self.stream.result(event["result"])
            self._link.deliver(event.table)
        elif self._session and update["sessionUpdate"].text == "usage_update":
            self.stream.usage(update)
        elif self._is_in_a_turn:
            self.stream.update(update)

    def fault_of_exit(self, exit_code: int, error: str) -> ProviderFault | None:
        return None

    @property
    def is_kept_waiting(self) -> bool:
        return not self._session and time.monotonic() - self._began > _OPENING_TIME

    def take_leave(self) -> bool:
        """Cancels the turn. True once it has ended."""
        if self._is_in_a_turn and not self._is_leaving:
            self._link.start(self._cancel())
        self._is_leaving = True
        self._link.serve()
        return not self._is_in_a_turn

    def conclude(self, done: process.Finished) -> process.Finished:
        """How the turn ended counts, and not how the process did."""
        reading = self._reading
        if not self._session and (problem := self._why_no_session(done)):
            said = plain(done.output).strip() if self._greeting is None else ""
            reading.fault = ProviderFault("launch", f"{problem}. It printed: {said}" if said else problem)
            return done._replace(ended="exit", exit_code=done.exit_code or 1)
        if done.ended != "exit":
            return done
        if reading.finished:
            return done._replace(exit_code=1 if reading.error else 0)
        reading.message += f"\nThe agent exited with {done.exit_code} before the end of its turn."
        return done._replace(exit_code=done.exit_code or 1)

    def _why_no_session(self, done: process.Finished) -> str:
        """Empty if the agent has said why itself."""
        fault = self._reading.fault
        gave_up_on_it = done.ended == "idle" or self.is_kept_waiting
        if self._reading.error or not (gave_up_on_it or (fault and fault.kind == "launch")):
            return ""
        if self._greeting is None:
            return "the command gave no answer in the Agent Client Protocol; check that it has the flag for that"
        return "the agent opened no session; start it once yourself, as it may want a sign-in" if gave_up_on_it else ""


def _malformed(error: ValidationError) -> acp.RequestError:
    first = error.errors()[0]
    where = ".".join(map(str, (error.title, *first["loc"])))
    return acp.RequestError(0, f"the agent's answer does not follow the protocol ({where}: {first['msg']})")
