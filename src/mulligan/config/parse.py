"""TOML that people write, into typed values, with errors that name the key."""

import difflib
import re
import tomllib
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from mulligan.core.encoding import decode
from mulligan.core.errors import UsageError
from mulligan.core.policy import Policy

MAX_FILE = 4 << 20
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_KEY = re.compile(r"(timeout|_time|_wait|cool_down)$")
T = TypeVar("T")


def read_file(path: Path) -> bytes:
    """A config, plan or batch file."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from None
    if len(data) > MAX_FILE:
        raise UsageError(f"{path} is over the limit of {MAX_FILE >> 20} MB; check that it is the right file")
    return data


def parse_duration(text: str, where: str) -> float:
    if not re.fullmatch(r"(\d+(\.\d+)?\s?[dhms]\s?)+|\d+(\.\d+)?", text.strip()):
        raise UsageError(f"{where}: {text!r} is not a duration; write seconds, or a form such as 90s, 20m or 1h30m")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(r"([\d.]+)\s?([dhms]?)", text))


def parse_toml(data: bytes, name: str) -> dict[str, Any]:
    text = decode(data, name)
    try:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:  # text pasted from a web page has no-break spaces, which TOML does not allow
            return tomllib.loads(text.replace("\xa0", " "))
    except ValueError as error:
        raise UsageError(f"{name} is not valid TOML: {error}; correct that line") from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply; flatten it") from None


def convert(table: Any, kind: type[T], name: str) -> T:
    """Check a TOML table against a struct. A lone string may stand for a list or a number; durations have units."""
    try:
        return msgspec.convert(_relax(table, inspect.type_info(kind), name, ""), kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        where = f"{name}: {key.rstrip('`')}" if key else name
        raise UsageError(f"{where}: {problem[0].lower()}{problem[1:]}; correct that key") from None


def parse_policy(data: bytes, name: str) -> Policy | None:
    table: Any = parse_toml(data, name)
    if isinstance(tool := table.get("tool"), dict) and "mulligan" in tool:
        table = tool["mulligan"]
    elif name == "pyproject.toml":
        return None
    policy = convert(table, Policy, name)
    for key, agent in policy.agents.items():
        if sum(map(bool, (agent.preset, agent.cmd, agent.acp))) != 1:
            raise UsageError(f"{name}: agents.{key} needs either `preset` or `cmd` or `acp`; give exactly one")
        if agent.acp and agent.args:
            raise UsageError(f"{name}: agents.{key}: `args` is for a preset; put the arguments in `acp`")
    if policy.agent and policy.agent_cmd:
        raise UsageError(f"{name}: both `agent` and `agent_cmd` are set; keep one")
    if bool(policy.state.save) != bool(policy.state.restore):
        raise UsageError(f"{name}: [state] needs both `save` and `restore`; add the missing one")
    for pattern in policy.protect:
        if not pattern.strip() or pattern.startswith(("/", "~", "!")) or ".." in pattern.split("/") or "\\" in pattern:
            cure = 'give a path from the folder of this file, with forward slashes, such as "db/migrations"'
            raise UsageError(f"{name}: protect: {pattern!r} can match no file of the project; {cure}")
    return policy


def _relax(value: Any, kind: inspect.Type, name: str, key: str) -> Any:
    """The value at this key, in the form that its type expects. What does not fit is left for msgspec to refuse."""
    match kind, value:
        case inspect.StructType() as struct, dict():
            return _relax_table(value, struct, name, f"{key}." if key else "")
        case inspect.DictType(value_type=item_type), dict():
            return {inner: _relax(item, item_type, name, f"{key}.{inner}") for inner, item in value.items()}
        case inspect.VarTupleType(), str():
            return _relax([value], kind, name, key)
        case inspect.VarTupleType(item_type=item_type), list():
            return [_relax(item, item_type, name, f"{key}[{index}]") for index, item in enumerate(value)]
        case inspect.LiteralType(values=choices), str():
            return _choice(value, choices, f"{name}: {key}")
        case inspect.UnionType(types=(inspect.DateType(), inspect.NoneType())), _:
            return _day(value, f"{name}: {key}")
        case _, str() if "\0" in value:
            raise UsageError(f"{name}: {key} holds a NUL character; remove it")
        case _, str() if _DURATION_KEY.search(key):
            return parse_duration(value, f"{name}: {key}")
    return value


def _relax_table(table: dict[str, Any], struct: inspect.StructType, name: str, prefix: str) -> dict[str, Any]:
    types = {field.encode_name: field.type for field in struct.fields}
    for key in table:
        if key not in types:
            raise UsageError(f"{name}: unknown key `{prefix}{key}`; {_suggestion(key, struct)}")
    return {key: _relax(value, types[key], name, prefix + key) for key, value in table.items()}


def _day(value: object, where: str) -> date:
    """A TOML date, or the same in quotes. Any other order of day and month would be a guess."""
    written = str(value).strip()
    try:
        return msgspec.convert(written, date)
    except msgspec.ValidationError:
        raise UsageError(f"{where}: {written!r} is not a date; write year-month-day, such as 2030-12-31") from None


def _choice(value: str, choices: tuple[object, ...], where: str) -> str:
    word = value.strip().lower()
    if word not in choices:
        raise UsageError(f"{where}: {value!r} is unknown; use one of {', '.join(map(str, choices))}")
    return word


def _suggestion(unknown: str, kind: inspect.StructType) -> str:
    known = {field.encode_name: f"`{field.encode_name}`" for field in kind.fields}
    listed = ", ".join(known)
    for field in kind.fields:
        if isinstance(field.type, inspect.StructType):
            for inner in field.type.fields:
                known.setdefault(inner.encode_name, f"`{inner.encode_name}` under [{field.encode_name}]")
    close = difflib.get_close_matches(unknown, known, n=1)
    return f"did you mean {known[close[0]]}?" if close else f"use one of {listed}"
