"""What the daemon does when its disk, its state or its own files fail it."""
