"""Waypoints, and the curves that a controller draws through them."""
