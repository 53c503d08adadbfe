"""Keeps secrets out of the journal, prompts and reports."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache

from mulligan.core.errors import EnvironmentBlocked

MASK = "[redacted]"
_SHORTEST = 8
_SECRET_NAME = r"(?i)secret|token|passw|pwd$|credential|api_?key|private_?key|access_?key|(^|_)(key|pass|auth|pat|dsn)$"
_NOT_SECRET = r"(?i)^(old)?pwd$|_(file|path|dir|sock|url|env|tokens)$|^tokenizers?_"

# Each pattern's group `keep`, where it has one, is the context that stays.
_SHAPES = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|xox[abeprs]-|[sr]k_(?:live|test)_)[\w-]{20,}",
    r"\bsk-[\w-]{20,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\bAIza[\w-]{35}",
    r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    r"(?P<keep>://[^\s/:@\[]{0,200}:)(?!\[secret:|\$)[^\s/@]{1,200}(?=@)",
    r"(?P<keep>[Aa]uthorization[\"']?: ?[\"']?(?:Bearer|Basic|token) )[\w.~+/=-]{8,}",
    r"(?P<keep>(?:SECRET|TOKEN|PASSWORD|API_KEY|ACCESS_KEY|SECRET_KEY)=[\"']?)[\w.~+/=-]{8,}",
)

_known: set[str] = set()


def is_secret_name(name: str) -> bool:
    return bool(re.search(_SECRET_NAME, name)) and not re.search(_NOT_SECRET, name)


def protect(values: Iterable[str]) -> None:
    """Also redact these values from now on: those of a `.env` file, or a token in a variable with a plain name."""
    _known.update(value for value in values if len(value) >= _SHORTEST)


def protect_dotenv(text: str) -> None:
    pairs = re.findall(r"(?m)^\s*(?:export\s+)?(\w+)\s*=\s*[\"']?([^\"'\r\n]*)", text)
    protect(value.strip() for name, value in pairs if is_secret_name(name))


def redact(text: str, environment: Mapping[str, str] | None = None) -> str:
    """Mask well-known token shapes and the values of secret-named variables."""
    variables = os.environ if environment is None else environment
    values = _known.union(variables[name] for name in _secret_names(tuple(variables)))
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST:
            text = text.replace(value, MASK)
    for shape in _SHAPES:
        text = re.sub(shape, lambda found: found.groupdict().get("keep", "") + MASK, text)
    return text


@cache
def _secret_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(is_secret_name, names))


_sealed: dict[str, str] = {}
_SEAL = r"\[secret:(\w+)\]"


def seal(command: str) -> str:
    """A command as it may be stored: each secret in it becomes `[secret:NAME]`, which `unseal` fills in again."""
    named = {name: os.environ[name] for name in _secret_names(tuple(os.environ))}
    for name, value in sorted(named.items(), key=lambda pair: -len(pair[1])):
        if len(value) >= _SHORTEST:
            command = command.replace(value, f"[secret:{name}]")

    def hide(found: re.Match[str]) -> str:
        keep = found.groupdict().get("keep", "")
        name = f"MULLIGAN_SECRET_{len(_sealed) + 1}"
        _sealed[name] = found[0][len(keep) :]
        return f"{keep}[secret:{name}]"

    for shape in _SHAPES:
        command = re.sub(shape, hide, command)
    return command


def unseal(command: str) -> str:
    def value(found: re.Match[str]) -> str:
        if (secret := os.environ.get(found[1], _sealed.get(found[1]))) is None:
            raise EnvironmentBlocked(f"a secret in `{command}` was not stored; set {found[1]} to it and resume")
        return secret

    return re.sub(_SEAL, value, command)
