"""The kinds of change that wiring makes to a host's settings. Each can be undone."""
