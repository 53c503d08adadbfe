"""JSON for the journal. A file name that is not UTF-8 comes back as it went in, so that it can still be restored."""

import json
from typing import Any

import msgspec


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # msgspec refuses the lone surrogates that stand for such bytes
        return json.dumps(msgspec.to_builtins(value)).encode()


def decode(data: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError:
        if b"\\ud" not in data:
            raise
        return msgspec.convert(json.loads(data), kind)
