"""Connects to Temporal. The namespace, TLS and API key come from Temporal's own variables and profile file."""

import asyncio
import logging
from functools import cache

from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig

from mulligan.core.errors import EnvironmentBlocked, UsageError
from mulligan.core.text import one_line
from mulligan.fleet.messages import CONVERTER
from mulligan.redact import protect, redact

_PATIENCE = 30.0
_CURE = "check the address, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS variables"


@cache
def _runtime() -> Runtime:
    """Left to itself, the SDK logs every retry to standard output, where the JSON goes."""
    errors = LoggingConfig("ERROR", forwarding=LogForwardingConfig(logging.getLogger("temporalio.core")))
    return Runtime(telemetry=TelemetryConfig(logging=errors))


async def connect(address: str) -> Client:
    try:
        settings = ClientConfig.load_client_connect_config()
    except (RuntimeError, OSError) as error:
        raise UsageError(f"Temporal's client settings cannot be read: {one_line(str(error), 400)}; {_CURE}") from None
    protect([settings.get("api_key") or ""])
    settings["target_host"] = address
    try:
        return await asyncio.wait_for(
            Client.connect(**settings, data_converter=CONVERTER, runtime=_runtime()), _PATIENCE
        )
    except ValueError as error:
        raise UsageError(f"cannot connect to Temporal at {address!r}: {error}; give it as HOST:PORT") from None
    except (RuntimeError, TimeoutError) as error:
        raise unreachable(address, error) from None


def unreachable(address: str, error: Exception) -> EnvironmentBlocked:
    cause = one_line(redact(str(error)), 400) or "no answer"
    return EnvironmentBlocked(f"cannot use Temporal at {address}: {cause}; {_CURE}")
