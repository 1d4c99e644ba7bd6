"""One module for each agent or format that gives evidence."""
