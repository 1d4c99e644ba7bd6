"""The one way in, for the command line, hooks and users' programs."""
