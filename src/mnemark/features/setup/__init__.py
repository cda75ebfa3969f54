"""Wiring hosts, unwiring them, and checking that they work."""
