"""Has the calls of some Python files recorded during a run of a check. `inside/python/_mulligan/calls.py` does it."""

import contextlib
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec

from mulligan.core.calls import Call
from mulligan.knowledge import test_ids


@contextlib.contextmanager
def recording(
    calls: list[Call], files: Collection[str], probed: Collection[str], periods: Collection[int]
) -> Iterator[Mapping[str, str]]:
    """Gives the variables for the run, and afterwards fills `calls`. In the `probed` tests, inputs nearby are tried."""
    with tempfile.TemporaryDirectory(prefix="mulligan-calls-") as folder:
        order, report = Path(folder, "order.json"), Path(folder, "calls.jsonl")
        report.touch()
        wanted = {"files": list(files), "probed": list(map(test_ids.without_case, probed)), "periods": list(periods)}
        order.write_bytes(msgspec.json.encode({"report": str(report), **wanted}))
        yield {"MULLIGAN_CHECK_CALLS": str(order), "PYTHONHASHSEED": "0"}
        with report.open("rb") as lines:
            for line in lines:
                with contextlib.suppress(msgspec.DecodeError):  # its process was ended in mid-line
                    calls.append(msgspec.json.decode(line, type=Call))
