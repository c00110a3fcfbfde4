"""Users' files: tracks, scene files, questions and DATA folders."""
