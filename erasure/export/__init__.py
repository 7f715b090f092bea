"""One SQLite file of all that a workspace holds."""
