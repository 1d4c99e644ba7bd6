"""The format of notes, and where they are kept."""
