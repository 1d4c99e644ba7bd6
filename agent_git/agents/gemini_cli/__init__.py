AGENT = "gemini-cli"
