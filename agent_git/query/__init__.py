"""Joins git's answers with notes."""
