AGENT = "qwen-code"
