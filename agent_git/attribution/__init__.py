"""Pure functions: changes and evidence in, verdicts out."""
