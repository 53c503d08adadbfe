"""Mulligan as a plug-in of an agent CLI: where each CLI keeps it, and whether it will run there."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from mulligan.hook.agents import agent_named
from mulligan.hook.agents.entries import loaded
from mulligan.hook.call import table
from mulligan.knowledge.agent_files import PLUGIN_NAME, is_our_plugin


class Plugin(NamedTuple):
    folder: Path  # the CLI's copy of it
    lists: tuple[Path, ...]  # the CLI's records of what is installed and switched on, apart from its settings
    is_on: bool  # in this project
    obstacles: list[str]  # what a person must still do before its hooks fire


def installed_plugin(agent: str, root: Path) -> Plugin | None:
    return _FINDERS[agent](root) if agent in _FINDERS else None


def why_no_tools() -> str:
    """Empty if `mulligan mcp` can serve."""
    return "" if find_spec("mcp") else "the MCP SDK is not installed; install Mulligan with its `mcp` extra"


def _in_claude(root: Path) -> Plugin | None:
    claude = agent_named("claude")
    user, project = claude.settings_file(None), claude.settings_file(root)
    store = user.with_name("plugins")
    lists = (store / "installed_plugins.json", store / "known_marketplaces.json")
    id = next(filter(is_our_plugin, table(loaded(lists[0]), "plugins")), "")
    if not id:
        return None
    folder = store / "cache" / id.partition("@")[2] / PLUGIN_NAME
    for file in (project.with_name("settings.local.json"), project, user):  # the first one wins
        if (switch := table(loaded(file), "enabledPlugins").get(id)) is not None:
            return Plugin(folder, lists, bool(switch), claude.obstacles(file, root))
    return Plugin(folder, lists, False, [])


def _in_codex(root: Path) -> Plugin | None:
    from mulligan.config.parse import parse_toml, read_file

    codex = agent_named("codex")
    path = codex.settings_file(None).with_name("config.toml")
    folder = next(path.parent.glob(f"plugins/cache/*/{PLUGIN_NAME}"), None)
    config = parse_toml(read_file(path), str(path)) if folder and path.exists() else {}
    id = next(filter(is_our_plugin, table(config, "plugins")), "")
    if not (folder and id):
        return None
    off = [name for name in ("plugins", "hooks") if table(config, "features").get(name) is False]
    obstacles = [f"remove `{name} = false` from [features] in {path}" for name in off]
    states = table(table(config, "hooks"), "state")
    own = [table(states, key) for key in states if is_our_plugin(key)]
    if sum(bool(state.get("trusted_hash") and state.get("enabled", True)) for state in own) < len(codex.EVENTS):
        obstacles.append("in `codex`, type /hooks and trust the plug-in's hooks; until then it skips them silently")
    return Plugin(folder, (), table(table(config, "plugins"), id).get("enabled") is not False, obstacles)


def _in_gemini(root: Path) -> Plugin | None:
    gemini = agent_named("gemini")
    user = gemini.settings_file(None)
    folder = user.with_name("extensions") / PLUGIN_NAME
    if not folder.is_dir():
        return None
    switches = folder.with_name("extension-enablement.json")
    patterns = map(str, table(loaded(switches), PLUGIN_NAME).get("overrides") or ())
    for_this_project = [pattern for pattern in patterns if fnmatchcase(f"{root}/", pattern.removeprefix("!"))]
    is_off = bool(for_this_project) and for_this_project[-1].startswith("!")
    return Plugin(folder, (switches,), not is_off, gemini.obstacles(user, root) if user.exists() else [])


_FINDERS: dict[str, Callable[[Path], Plugin | None]] = {"claude": _in_claude, "codex": _in_codex, "gemini": _in_gemini}
