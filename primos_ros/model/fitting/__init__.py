"""From demonstrations to a space of movements."""
