"""What is on disk: settings, the file list, git."""
