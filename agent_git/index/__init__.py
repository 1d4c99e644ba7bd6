"""A SQLite cache in git's common directory. All of it can be rebuilt."""
