"""What happens at each moment of a session, whichever host reports it."""
