"""Destroying what is stored. Nothing else does."""
