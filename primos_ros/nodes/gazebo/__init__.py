"""Gazebo's scale and reset."""
