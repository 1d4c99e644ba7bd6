"""Parses arguments and catches errors."""
