"""Agent Trace records, read leniently because real emitters stray from the specification."""
