"""Demonstrations: the type, the file readers and the data set store."""

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.loading.load import ReadingNote, load_demonstrations
from primos_ros.demos.trajectory import Trajectory

__all__ = ["Demonstration", "ReadingNote", "Trajectory", "load_demonstrations"]
