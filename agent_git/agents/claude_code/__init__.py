"""Claude Code. Start with `reader`. Live capture uses `toolset` too."""
