"""What was said and done: events, their storage, and reading them from transcripts."""
