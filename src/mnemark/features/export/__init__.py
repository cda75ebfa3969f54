"""The memory in open formats, and back."""
