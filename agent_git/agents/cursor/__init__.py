AGENT = "cursor"
