"""What is known about a project, in SQLite."""
