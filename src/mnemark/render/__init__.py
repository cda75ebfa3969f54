"""Budgeting and escaping text for a model."""
