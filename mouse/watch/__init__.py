"""From the file system to batches of saved paths."""
