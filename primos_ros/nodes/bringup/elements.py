"""XML for URDF and SDF, written as nested calls."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import ArrayLike


def tag(kind: str, /, *content: Element | str | float, **attributes: object) -> Element:
    """An element with these children or this text."""
    element = Element(kind, {key: str(value) for key, value in attributes.items()})
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        else:
            element.text = str(item)
    return element


def words(*values: ArrayLike) -> str:
    """Numbers and vectors, separated by spaces."""
    return " ".join(f"{number:.9g}" for number in np.hstack(values))


def as_text(element: Element) -> str:
    """The document."""
    return ElementTree.tostring(element, encoding="unicode")
