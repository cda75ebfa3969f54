"""The `mnemark` command."""
