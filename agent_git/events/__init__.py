"""An event for each write by an agent, and a check of the file some minutes later."""
