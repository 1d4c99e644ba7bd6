AGENT = "amazon-q"
