"""What the agents' readers have in common: file formats, tools and patches."""
