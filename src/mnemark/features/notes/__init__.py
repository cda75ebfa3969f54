"""Saving, changing, retiring, restoring and sharing notes."""
