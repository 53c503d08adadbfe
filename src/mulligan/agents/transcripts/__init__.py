"""Transcripts that agents saved, as steps. `file.Transcript` reads one; `tools.tool_step` is cheap enough for hooks."""
