AGENT = "opencode"
