AGENT = "pi"
