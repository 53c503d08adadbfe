"""Records what the functions of some files take and give, and in some tests what they give for inputs nearby.

The functions gain a decorator as their module is compiled, so no file changes and no line moves.
"""

from __future__ import annotations

import ast
import builtins
import copy
import functools
import inspect
import json
import os
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from itertools import islice
from typing import Any

from . import confined, values
from .record import EventLog, relative
from .values import Description

_DECORATOR = "__mulligan_watch__"
_MOST_CALLS = 60  # of one function in one test
_MOST_INPUTS = 6  # that are varied, of one call
_SECONDS_FOR_NEIGHBOURS = 5.0
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_ATTRIBUTE_ACCESS = ("__getattr__", "__getattribute__", "__setattr__", "__del__")  # Python calls these at any time
_clock = time.monotonic  # tests may replace it


class _Recorder:
    def __init__(self, order: dict[str, Any]) -> None:
        self.order = order
        self.log = EventLog(order["report"])
        self.test = ""
        self.counts: Counter[str] = Counter()
        self.under_way: set[str] = set()
        self.seconds_left = _SECONDS_FOR_NEIGHBOURS
        self.is_paused = False

    def begin(self, test: str) -> None:
        self.test = test
        self.counts.clear()
        random.seed(0)  # so that two runs can be compared

    def watched(self, path: str, name: str, line: int, function: Any) -> Any:
        is_ordinary = inspect.isfunction(function) and not function.__code__.co_flags & _RESUMABLE
        if not is_ordinary:
            return function
        key, place = f"{path} {name}", {"path": path, "function": name, "line": line}

        @functools.wraps(function)
        def recorded(*args: Any, **kwargs: Any) -> Any:
            if self.is_paused or not self.test or key in self.under_way or self.counts[key] >= _MOST_CALLS:
                return function(*args, **kwargs)
            self.counts[key] += 1
            call = {**place, "test": self.test, "arguments": _arguments(args, kwargs)}
            call["inputs"] = self.neighbours(function, (args, kwargs))
            self.under_way.add(key)
            try:
                result = function(*args, **kwargs)
            except Exception as error:
                self.log.add("call", **call, result=_raised(error), is_plain=True)
                raise
            finally:
                self.under_way.discard(key)
            given = _given(result, (args, kwargs))
            self.log.add("call", **call, result=given.text, is_plain=given.is_plain and result is not None)
            return result

        return recorded

    def neighbours(self, function: Callable[..., Any], given: tuple[Any, ...]) -> list[Any]:
        if self.test.partition("[")[0] not in self.order["probed"] or self.seconds_left <= 0:
            return []
        inputs = list(islice(values.inputs_in(given), _MOST_INPUTS))

        def answers() -> Iterator[str]:
            self.is_paused = True
            for keys, value in inputs:
                answer = functools.partial(_answer, function, given, keys)
                beside, around = values.beside(value), values.around(value, self.order["periods"])
                about = {"place": repr(keys), "value": str(value), "is_text": isinstance(value, str)}
                yield json.dumps({**about, "beside": list(map(answer, beside)), "around": list(map(answer, around))})

        began = _clock()
        try:
            return list(map(json.loads, confined.lines_from(answers))) if inputs else []
        except Exception:  # the test has replaced what it takes to fork
            return []
        finally:
            self.seconds_left -= _clock() - began


def _answer(function: Callable[..., Any], given: tuple[Any, ...], keys: tuple[Any, ...], value: object) -> str:
    """Empty if the call could not be made."""
    try:
        args, kwargs = changed = values.with_input(copy.deepcopy(given), keys, value)
    except (Exception, confined.Forbidden):
        return ""
    try:
        return _given(function(*args, **kwargs), changed).text
    except Exception as error:
        return _raised(error)
    except (confined.Forbidden, SystemExit):
        return ""


def _given(result: object, arguments: object) -> Description:
    """A function that returns nothing is known by what it leaves in its arguments."""
    return Description(arguments if result is None else result, with_fields=True)


def _raised(error: Exception) -> str:
    return f"raises {type(error).__name__}"


def _arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    named = [*(("", value) for value in args), *((f"{name}=", value) for name, value in kwargs.items())]
    return ", ".join(name + Description(value, with_fields=False).text for name, value in named)


def _decorate(scope: Any, path: str, owner: str = "") -> None:
    """Inside the other decorators, which may hide the function, and outside them, since they may change its result."""
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            _decorate(node, path, f"{owner}{node.name}.")
        elif isinstance(node, ast.FunctionDef) and node.name not in _ATTRIBUTE_ACCESS:
            call = f"{_DECORATOR}({path!r}, {owner + node.name!r}, {node.lineno})"
            watch = ast.parse(call, mode="eval").body
            for part in ast.walk(watch):
                ast.copy_location(part, node.decorator_list[0] if node.decorator_list else node)
            node.decorator_list = [watch, *node.decorator_list, watch] if node.decorator_list else [watch]


def watch(order_file: str) -> Callable[[str], None]:
    """Gives the function by which a runner's adapter says that a test begins."""
    with open(order_file, "rb") as file:
        recorder = _Recorder(json.load(file))
    setattr(builtins, _DECORATOR, lambda *place: functools.partial(recorder.watched, *place))
    to_code: Any = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        if (own := relative(os.fspath(path))) in recorder.order["files"]:
            data = ast.parse(data, path)
            _decorate(data, own)
        return to_code(loader, data, path, *args, **kwargs)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]
    return recorder.begin
