"""The pouring task: the only code that knows grams, spills and the scale."""

from primos_ros.pouring.task import Pouring

__all__ = ["Pouring"]
