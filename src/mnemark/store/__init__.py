"""Where the store is, its settings, which project a folder belongs to, and the fault log."""
