"""Demonstrations and decoded movements as files that other programs read. All load back."""

from primos_ros.demos.export.files import FORMATS, write_demonstrations, write_trajectory
from primos_ros.demos.export.lerobot import LEROBOT_FORMATS

__all__ = ["FORMATS", "LEROBOT_FORMATS", "write_demonstrations", "write_trajectory"]
