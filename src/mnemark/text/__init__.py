"""Words, sentences and shell commands."""
