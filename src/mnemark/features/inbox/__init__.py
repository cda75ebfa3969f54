"""What waits for the user's decision."""
