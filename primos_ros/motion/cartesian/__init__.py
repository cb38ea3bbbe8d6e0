"""Offsets that move a link's path in space. They are planned and checked as any other offset."""

from primos_ros.motion.cartesian.via_points import LinkTarget, through

__all__ = ["LinkTarget", "through"]
