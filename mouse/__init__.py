"""Mouse, a continuous test daemon. Its interface is its commands and events; no name is public."""
