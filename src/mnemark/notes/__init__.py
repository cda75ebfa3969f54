"""Durable facts, one Markdown file each."""
