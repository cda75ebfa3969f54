"""What is in force now: a pure fold over the journal, and the ways to update it."""
