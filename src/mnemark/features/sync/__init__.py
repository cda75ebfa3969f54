"""One memory on several machines, through a git remote."""
