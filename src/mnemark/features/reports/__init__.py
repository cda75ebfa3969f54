"""What the memory holds, and what sessions were given."""
