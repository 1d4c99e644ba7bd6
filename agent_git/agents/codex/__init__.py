AGENT = "codex"
