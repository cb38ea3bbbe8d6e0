"""A robot: its description, limits, kinematics and scene."""
