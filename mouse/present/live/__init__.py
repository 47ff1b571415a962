"""The live view, as lines of styled text. It draws nothing itself, and reads no keys."""
