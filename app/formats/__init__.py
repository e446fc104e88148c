"""Users' files, to and from typed tables."""
