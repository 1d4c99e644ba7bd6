"""Gathers a commit's evidence, attributes it and writes its note."""
