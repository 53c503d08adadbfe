"""One HTTP request, bounded in time and size, whose credentials never leave the server they are for."""

import json
import logging
import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import httpx

from mulligan._version import __version__
from mulligan.core.text import one_line
from mulligan.redact import MASK, redact
from mulligan.report.channels.carrier import Undelivered

_SILENCE = 15.0
_LARGEST_ANSWER = 64 << 20
_REDIRECTS = 3
_UNSTATED_WAIT = 60.0  # what GitHub asks for when a rate limit names no time
_LONGEST_WAIT = 3600.0  # the window of GitHub's limit; a wrong header must not silence a channel for good


class Answer(NamedTuple):
    content: bytes
    next_page: str


class Meaning(NamedTuple):
    """What an answer comes to, since not every service says it in the status and the headers."""

    status: int
    wait: float | None = None  # the seconds that it asks for, in place of those in the headers
    usual_wait: float = _UNSTATED_WAIT  # after a rate limit that names no time


Reader = Callable[[httpx.Response, bytes], Meaning]


def _at_face_value(response: httpx.Response, content: bytes) -> Meaning:
    return Meaning(response.status_code)


class Server:
    """Use it in a `with` block.

    An `api` may redirect within itself, as after a repository is renamed. Any other address is a webhook's, where a
    redirect is likelier a sign-in page, and whose path may be its password.
    """

    def __init__(
        self, url: str, headers: Mapping[str, str], deadline: float, *, api: bool = False, read: Reader = _at_face_value
    ) -> None:
        self._deadline = deadline
        self._api = api
        self._read = read
        try:
            self._home = httpx.URL(url)
            self._client = httpx.Client(headers={"User-Agent": f"mulligan/{__version__}", **headers})
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            cure = "check its address and the proxy and certificate variables"
            raise Undelivered(f"no request could be made ({type(error).__name__}); {cure}") from None

    def __enter__(self) -> "Server":
        logging.getLogger("httpx").addFilter(self._may_be_logged)
        return self

    def __exit__(self, *_: object) -> None:
        logging.getLogger("httpx").removeFilter(self._may_be_logged)
        self._client.close()

    def _may_be_logged(self, record: logging.LogRecord) -> bool:
        """httpx logs each request's whole address, which a program that uses Mulligan as a library would print."""
        return self._api or self._home.netloc.decode() not in record.getMessage()

    def ask(self, method: str, url: str, body: str | None = None) -> Answer:
        """`body` is JSON. Anything but success is raised."""
        try:
            target = httpx.URL(url)
            for _ in range(_REDIRECTS + 1):
                if (target.scheme, target.netloc) != (self._home.scheme, self._home.netloc):
                    raise Undelivered(f"the server points to {target.scheme}://{target.netloc.decode()}; check `url`")
                response, content = self._once(method, target, body)
                meaning = self._read(response, content)
                if httpx.codes.is_success(meaning.status):
                    link = response.links.get("next", {}).get("url")
                    return Answer(content, str(target.join(link)) if link else "")
                if not (self._api and response.has_redirect_location):
                    raise _refusal(response, meaning, content if self._api else _without_path(content, target))
                target = target.join(response.headers["location"])
        except httpx.TransportError as error:
            raise Undelivered(f"no answer: {_quoted(str(error) or type(error).__name__)}", wait=0) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Undelivered(f"the answer could not be read ({type(error).__name__}); check `url`") from None
        raise Undelivered("the server redirects in a circle; check `url`")

    def _once(self, method: str, url: httpx.URL, body: str | None) -> tuple[httpx.Response, bytes]:
        headers = {} if body is None else {"Content-Type": "application/json"}
        timeout = min(_SILENCE, self._time_left())
        with self._client.stream(method, url, content=body, headers=headers, timeout=timeout) as response:
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                self._time_left()
                if len(content) > _LARGEST_ANSWER:
                    raise Undelivered(f"the answer is over {_LARGEST_ANSWER >> 20} MB; check `url`")
            return response, bytes(content)

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise Undelivered("the server took too long", wait=0)
        return left


def _without_path(content: bytes, url: httpx.URL) -> bytes:
    """An error page often repeats the address that was asked for, as it was sent or decoded."""
    pieces = re.findall(rb"[\w.~-]{8,}", url.raw_path + b" " + unquote_to_bytes(url.raw_path))
    for piece in sorted(pieces, key=len, reverse=True):
        content = content.replace(piece, MASK.encode())
    return content


def _refusal(response: httpx.Response, meaning: Meaning, content: bytes) -> Undelivered:
    status, said = meaning.status, _explanation(content)
    message = f"HTTP {response.status_code}: {said or response.reason_phrase}".rstrip(": ")
    asked = _asked_wait(response.headers) if meaning.wait is None else min(meaning.wait, _LONGEST_WAIT)
    if status == 429 or (status == 403 and (asked is not None or "rate limit" in said.lower())):
        return Undelivered(message, wait=meaning.usual_wait if asked is None else asked)
    if status >= 500 or status == 408:
        return Undelivered(message, wait=asked or 0, status=status)
    if response.is_redirect:
        message += "; redirects are not followed, so give the final address"
    return Undelivered(message, status=status)


def _asked_wait(headers: httpx.Headers) -> float | None:
    """`Retry-After` in seconds or as a date, else the reset of a used-up quota. Dates are on the server's clock."""
    after, reset = headers.get("retry-after", "").strip(), headers.get("x-ratelimit-reset", "")
    now = _instant(headers.get("date", "")) or time.time()
    if (stated := seconds_in(after)) is not None:
        seconds = stated
    elif until := _instant(after):
        seconds = until - now
    elif headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        seconds = float(reset) - now + 1
    else:
        return None
    return min(max(seconds, 0), _LONGEST_WAIT)


def seconds_in(text: str) -> float | None:
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else None


def _instant(date: str) -> float | None:
    try:
        return parsedate_to_datetime(date).timestamp()
    except (ValueError, OverflowError):
        return None


def json_object(content: bytes) -> dict[str, Any]:
    """Empty for an answer that is anything else."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _explanation(content: bytes) -> str:
    """A service gives plain words, or a `message`, an `error` or a list of `errors`. A proxy's page is of no use."""
    document = json_object(content)
    if not document:
        is_page_or_data = content.lstrip().startswith((b"<", b"{}", b"["))
        return "" if is_page_or_data else _quoted(content[:4000].decode(errors="replace"))
    errors = document["errors"] if isinstance(document.get("errors"), list) else [document.get("error")]
    details = [error.get("message") or error.get("code") if isinstance(error, dict) else error for error in errors]
    return _quoted(": ".join(str(part) for part in (document.get("message"), *details) if part))


def _quoted(text: str) -> str:
    return one_line(redact(text), 240).rstrip(".")
