"""Sending notes to remotes, and fetching theirs."""
