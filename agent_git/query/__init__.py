"""Questions. Each function syncs as far as its answer needs, and returns a typed result."""
