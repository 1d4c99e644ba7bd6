AGENT = "claude-code"
