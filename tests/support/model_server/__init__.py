"""A scripted model on loopback that speaks the wire of each agent CLI. One script drives any of them:

    model.script(edit("calc.py", "a - b", "a + b"), shell("pytest -q"), say("Fixed."))
    ...
    assert "1 passed" in model.told

Each request that offers tools takes the next step. A step may also be a function from the `Request` to a step.
"""

from tests.support.model_server.server import ModelServer, Request
from tests.support.model_server.steps import call, cut, edit, fail, hang, read, say, shell, thinking, together, write

__all__ = [
    "ModelServer",
    "Request",
    "call",
    "cut",
    "edit",
    "fail",
    "hang",
    "read",
    "say",
    "shell",
    "thinking",
    "together",
    "write",
]
