"""All SQL on our own two databases: the index, which can be rebuilt, and the events."""
