"""What the agents' readers have in common. Start with `reader`, then `driver`."""
