AGENT = "amp"
