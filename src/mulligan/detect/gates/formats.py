"""Config files of every format as plain dicts, lists and strings. Each parser is imported when it is needed."""

import re
from typing import Any

_MAX_VALUES = 200_000  # YAML aliases can name the same list a billion times


class Unparsable(Exception):
    pass


def load(text: str, form: str) -> Any:
    """`form` is toml, json, yaml, ini or xml. Every scalar comes back as a string."""
    try:
        return _plain(_PARSERS[form](text), [_MAX_VALUES])
    except (ValueError, SyntaxError, RecursionError) as error:
        raise Unparsable(f"not valid {form.upper()}: {error}") from None


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys; empty if there is none, or something else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def strings(value: Any) -> list[str]:
    return [item for item in listed(value) if isinstance(item, str)]


def _plain(value: Any, budget: list[int]) -> Any:
    budget[0] -= 1
    if budget[0] < 0:
        raise ValueError(f"it holds over {_MAX_VALUES} values")
    if isinstance(value, list):
        return [_plain(item, budget) for item in value]
    if isinstance(value, dict):
        own = {str(key): _plain(item, budget) for key, item in value.items()}
        merged = {key: item for parent in listed(own.pop("<<", None)) for key, item in table(parent).items()}
        return merged | own
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(re.sub(r"(?m)^[ \t\xa0]+", lambda indent: indent[0].replace("\xa0", " "), text))


def _json(text: str) -> Any:
    from mulligan import jsonc

    return jsonc.loads_leniently(text)


def _yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.composer.Composer, yaml.CBaseLoader):
        """Leaves `on` and `3.10` as written, and builds no objects. The composer in C would crash on deep nesting."""

        def __init__(self, stream: str) -> None:
            yaml.CBaseLoader.__init__(self, stream)
            yaml.composer.Composer.__init__(self)

    try:
        return next(yaml.load_all(text, Loader), {})
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _ini(text: str) -> Any:
    import configparser

    parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=("#",))
    try:
        parser.read_string("[top]\n" + text)
    except (configparser.Error, AttributeError) as error:  # the latter, for a key with no value that is continued
        raise ValueError(error) from None
    return {name: dict(parser[name]) for name in parser.sections()}


def _xml(text: str) -> Any:
    """An element is its text, or a table of its attributes and children. Repeated children make a list."""
    from xml.etree.ElementTree import Element, fromstring

    def convert(element: Element) -> Any:
        content = (element.text or "").strip()
        if not element.attrib and not len(element):
            return content
        children: dict[str, list[Any]] = {"": [content]} if content else {}
        for child in element:
            children.setdefault(child.tag.rpartition("}")[2], []).append(convert(child))
        return element.attrib | {name: items if len(items) > 1 else items[0] for name, items in children.items()}

    return convert(fromstring(re.sub(r"\A\s*<\?xml[^>]*>", "", text)))


_PARSERS = {"toml": _toml, "json": _json, "yaml": _yaml, "ini": _ini, "xml": _xml}
