"""Pouring while watching the scale."""

from primos_ros.pouring.dosing.doser import Doser
from primos_ros.pouring.dosing.tipping import TippingPath

__all__ = ["Doser", "TippingPath"]
