"""The recorder: joint states in, demonstrations out."""
