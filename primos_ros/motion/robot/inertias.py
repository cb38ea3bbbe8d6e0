"""Masses and inertias for the links whose description leaves them out. Only simulators use them."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from primos_ros.motion.robot.kinematics import Kinematics
from primos_ros.motion.robot.shapes import Shape

_DENSITY = 1000.0  # kg/m³ of the boxes around a link's shapes
_LEAST_MASS = 0.01  # kg
_LEAST_REACH = 0.01  # m
_MOMENTS = ("ixx", "iyy", "izz")
_PRODUCTS = ("ixy", "ixz", "iyz")


def _stated(link: Element, tag: str, key: str) -> float:
    """A number of a link's <inertial>; NaN if it is absent."""
    element = link.find(f"inertial/{tag}")
    try:
        return np.nan if element is None else float(element.get(key, "nan"))
    except ValueError:
        return np.nan


def complete_inertias(
    links: Mapping[str, Element], shapes: Sequence[Shape], kinematics: Kinematics
) -> list[str]:
    """Guess, in place, each unfinished <inertial>, and one for each moving body without mass.

    Returns:
        The links that move and were guessed.
    """
    bodies = {name: kinematics.locate(name)[0] for name in links}
    masses = {name: _stated(link, "mass", "value") for name, link in links.items()}
    world = kinematics.locate(None)[0]
    heavy = {world, *(bodies[name] for name in links if masses[name] > 0)}
    guessed = []
    for name, link in links.items():
        own = [shape for shape in shapes if shape.name == name]
        stated = [masses[name], *(_stated(link, "inertia", key) for key in _MOMENTS + _PRODUCTS)]
        unfinished = link.find("inertial") is not None and not np.isfinite(stated).all()
        if unfinished or (own and bodies[name] not in heavy):
            _guess(link, masses[name], own)
            guessed += [name] if bodies[name] != world else []
    return guessed


def _guess(link: Element, mass: float, shapes: Sequence[Shape]) -> None:
    """A solid ball around the shapes."""
    if not mass > 0:
        mass = max(_LEAST_MASS, _DENSITY * sum(float(shape.size.prod()) for shape in shapes))
    centre = np.mean([shape.pose[:3, 3] for shape in shapes] or [np.zeros(3)], axis=0)
    reach = max([_LEAST_REACH, *(shape.reach for shape in shapes)])
    link[:] = [child for child in link if child.tag != "inertial"]
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=" ".join(f"{value:.6g}" for value in centre))
    SubElement(inertial, "mass", value=f"{mass:.6g}")
    moments = dict.fromkeys(_MOMENTS, f"{0.4 * mass * reach**2:.6g}")
    SubElement(inertial, "inertia", moments | dict.fromkeys(_PRODUCTS, "0"))
