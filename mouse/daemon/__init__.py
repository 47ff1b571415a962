"""The long-running process: lifecycle, one instance a project, scheduling."""
