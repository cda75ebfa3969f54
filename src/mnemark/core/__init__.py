"""Errors, limits, the clock, paths, files, SQLite, and who is calling."""
