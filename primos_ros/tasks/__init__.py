"""Tasks and goals: what is measured of a movement, and what is wanted of it."""
