"""What the shims for `go`, `cargo` and `ctest` run: wrap.py PROGRAM MODULE ARGUMENT..."""

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(__file__))
    program, module, *arguments = sys.argv[1:]
    code = import_module(f"_mulligan.around_{module}").main(arguments)
    if code is None:  # not a run of tests
        os.execvp(program, [program, *arguments])
    sys.exit(code if code >= 0 else 128 - code)
