"""Bringing in other tools' memory: one module a format, behind `formats.Format`, and one runner."""
