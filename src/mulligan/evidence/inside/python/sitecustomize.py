# Every Python that a check starts runs this file, so it keeps to syntax that even Python 2 accepts.
import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
if sys.hexversion >= 0x03080000 and "_mulligan" not in sys.modules:
    # Loaded under a name that is no file's, so that coverage tools do not count it as the project's code.
    __import__("_mulligan")
    _startup = sys.modules["_mulligan.startup"] = type(sys)("_mulligan.startup")
    _startup.__package__ = "_mulligan"
    with open(os.path.join(_here, "_mulligan", "startup.py"), "rb") as _source:
        exec(compile(_source.read(), "<mulligan>", "exec"), vars(_startup))
    _startup.install()

# Step aside, and run the sitecustomize that this one hides.
sys.path[:] = [_entry for _entry in sys.path if os.path.abspath(_entry) != _here]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if "sitecustomize" not in str(_error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
