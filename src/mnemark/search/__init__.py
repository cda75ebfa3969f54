"""Finding notes and history."""
