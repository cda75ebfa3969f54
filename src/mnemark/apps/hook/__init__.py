"""The program that hosts run at each event."""
