"""What a movement will bring about, and which movement brings about a target."""
