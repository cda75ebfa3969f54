"""Showing, steering and exporting tasks."""
