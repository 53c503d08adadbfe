"""The files of a project that agent CLIs take as instructions, settings, hooks or plug-ins."""

PLUGIN_NAME = "mulligan"  # of the plug-in, and of the marketplace that offers it
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
_SETTINGS = (".mcp.json", "opencode.json", "opencode.jsonc", ".geminiignore", ".cursorrules", ".aider.conf.yml")
_FOLDERS = (".claude", ".codex", ".gemini", ".opencode", ".agents", ".cursor")
_OF_COPILOT = (
    *("/.github/copilot-instructions.md", "/.github/instructions/", "/.github/agents/", "/.github/skills/"),
    *("/.github/copilot/", "/.github/hooks/", "/.github/extensions/", "/.github/mcp.json", "/.github/lsp.json"),
)


def steers_agents(path: str) -> bool:
    """A file system may ignore case, but below the root `agents.md` is more likely a page of the manual."""
    parts = path.split("/")
    is_named_so = parts[-1] in (*_INSTRUCTIONS, *_SETTINGS) or path.lower() in map(str.lower, _INSTRUCTIONS)
    is_copilots = any(place in f"/{path}" for place in _OF_COPILOT)
    return is_named_so or is_copilots or any(part in _FOLDERS for part in parts)


def is_our_plugin(id: str) -> bool:
    """An id is the plug-in's name, and perhaps `@` and the marketplace that it came from."""
    return id.partition("@")[0].lower() == PLUGIN_NAME
