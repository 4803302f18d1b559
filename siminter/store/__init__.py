"""The run folder: one SQLite file with one writer and any number of readers."""
