"""Telling, with no model, whether two statements say the same thing, contradict each other, or neither."""
