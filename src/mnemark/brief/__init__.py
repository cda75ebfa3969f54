"""Budgeting and rendering what a model is told."""
