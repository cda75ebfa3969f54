"""The entry points, with one error boundary each."""
