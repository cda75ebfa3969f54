"""Rules that outlast a session, and the statements that may become one."""
