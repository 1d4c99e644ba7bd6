"""The format of notes, their storage and their sharing."""
