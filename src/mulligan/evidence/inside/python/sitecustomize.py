# Every Python that a check starts runs this file, so it keeps to syntax that even Python 2 accepts.
import os
import sys

if sys.hexversion >= 0x03080000:
    __import__("_mulligan.startup").startup.install()

# Step aside, and run the sitecustomize that this one hides.
_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [_entry for _entry in sys.path if os.path.abspath(_entry) != _here]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if "sitecustomize" not in str(_error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
