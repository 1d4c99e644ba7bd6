"""Which lines coding agents wrote, and how long those lines last."""
