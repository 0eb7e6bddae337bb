"""The SQLite store: rows, users, projects and offers, with migration and rebuilding."""
