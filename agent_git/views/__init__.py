"""Turns answers into text, JSON, pages and exports."""
