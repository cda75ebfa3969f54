"""Linking and merging projects, and reaching into another."""
