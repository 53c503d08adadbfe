"""Secrets that only the project knows to be secrets."""

import contextlib
import os
from pathlib import Path

from mulligan.core.encoding import decode_any
from mulligan.core.policy import Policy
from mulligan.redact import protect, protect_dotenv


def protect_local_secrets(root: Path, policy: Policy) -> None:
    """Have `redact` mask the channels' tokens and the secret values in the project's `.env` files."""
    protect(os.environ.get(name, "").strip() for channel in policy.channels for name in channel.secret_variables)
    for path in root.glob(".env*"):
        if path.is_file() and not path.name.endswith((".example", ".sample", ".template")):
            with contextlib.suppress(OSError):
                protect_dotenv(decode_any(path.read_bytes()))
