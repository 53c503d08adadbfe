"""The MCP server: what an agent may ask of Mulligan. Nothing here approves, exempts or changes policy."""
