"""What a user can ask us to change: notes, remotes and annotated files."""
