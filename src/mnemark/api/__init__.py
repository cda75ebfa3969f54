"""`Memory`, and what it returns."""
