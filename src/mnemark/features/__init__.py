"""What a person or an agent can ask for, one folder each."""
