"""Views of the journal: what each session did, and how a file came to be as it is."""
