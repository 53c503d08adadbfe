"""The JSON that `mulligan memory export` writes and `import` reads."""

import json
import time
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from mulligan.core.encoding import decode
from mulligan.core.errors import UsageError
from mulligan.journal.memory import GENERAL, KnownFailure

_FORMAT = 1
_LARGEST = 256 << 20
_CURE = "give a file that `mulligan memory export` wrote"


class _Failure(msgspec.Struct):
    signature: Annotated[str, msgspec.Meta(pattern=r"\S")]
    message: str = ""
    root_cause: str = ""
    fix: str = ""
    failed: tuple[str, ...] = ()
    general: bool = False
    project: Annotated[str, msgspec.Meta(max_length=4096)] = ""  # if empty, the project that imports it
    updated: Annotated[datetime, msgspec.Meta(tz=True)] | None = None


class _Export(msgspec.Struct):
    format_version: int
    failures: list[_Failure]


def as_record(entry: KnownFailure, *, name_project: bool) -> dict[str, Any]:
    record = entry._asdict() | {"general": entry.project == GENERAL}
    record["updated"] = datetime.fromtimestamp(entry.updated, UTC).isoformat()
    if not name_project or entry.project == GENERAL:
        del record["project"]
    return record


def export_text(entries: list[KnownFailure], *, name_projects: bool) -> str:
    """Without the projects' names it holds no path of this machine's, and can be imported anywhere."""
    records = [as_record(entry, name_project=name_projects) for entry in entries]
    return json.dumps({"format_version": _FORMAT, "failures": records}, indent=2)


def read_export(file: str, project: str) -> list[KnownFailure]:
    name = "standard input" if file == "-" else file
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
            data = b"" if stream.isatty() else stream.read(_LARGEST + 1)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}; {_CURE}") from None
    if len(data) > _LARGEST:
        raise UsageError(f"{name} is over the limit of {_LARGEST >> 20} MB; {_CURE}")
    now = time.time()
    return [
        KnownFailure(
            GENERAL if failure.general else failure.project or project,
            failure.signature,
            failure.message,
            failure.root_cause,
            failure.fix,
            failure.failed,
            # A date in the future would outrank every fix verified until then.
            min(max(failure.updated.timestamp(), 0), now) if failure.updated else 0,
        )
        for failure in _failures(decode(data, name), name)
    ]


def _failures(text: str, name: str) -> list[_Failure]:
    try:
        document = json.loads(text.strip())
        version = document.get("format_version") if isinstance(document, dict) else None
        if isinstance(version, int) and version > _FORMAT:
            raise UsageError(f"{name} was written by a newer Mulligan (format {version}); upgrade Mulligan")
        return msgspec.convert(document, _Export).failures
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"{name} is not an exported memory: {error}; {_CURE}") from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply; {_CURE}") from None
