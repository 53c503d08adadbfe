"""Many tasks at once, each an ordinary run in a git worktree of its own."""
