"""Changing hosts' settings, and changing them back."""
