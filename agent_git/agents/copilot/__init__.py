AGENT = "copilot"
