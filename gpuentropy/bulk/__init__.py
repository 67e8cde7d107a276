"""From recordings in files or memory to a table of features."""
