"""Joint limits, from the description and the YAML."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import NotFound
from primos_ros.motion.robot.urdf import Joint
from primos_ros.motion.robot.yaml_field import Field

DEFAULT_MARGIN = 0.035  # 2°, where the soft limits of Darias sit.
DEFAULT_ACCELERATION = 10.0


@dataclass(frozen=True, eq=False)
class Limits:
    """What each joint may do. Arrays are (d,), in the order of `joint_names`.

    Attributes:
        lower: The end of the joint's range in rad, without the margin; -inf if it has none.
        upper: The other end.
        velocity: In rad/s.
        acceleration: In rad/s².
        endless: Whether it is a continuous joint, for which whole turns make no difference.
        margin: How far movements stay from both ends, in rad.
    """

    joint_names: tuple[str, ...]
    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    endless: tuple[bool, ...]
    margin: float = DEFAULT_MARGIN

    @classmethod
    def read(cls, joints: Sequence[Joint], field: Field, gripping: Collection[str]) -> "Limits":
        """The description's limits, which the YAML may complete or tighten but not widen.

        The YAML may also name the `gripping` joints, which are read with their grippers.

        Raises:
            InvalidInput: A joint is left without a limit.
        """
        names = tuple(joint.name for joint in joints)
        field.entries(("margin", "acceleration", "joints"))
        field["joints"].entries((*names, *gripping))
        margin = field["margin"].number(DEFAULT_MARGIN, 0.0, 0.5)
        acceleration = field["acceleration"].number(DEFAULT_ACCELERATION, 0.01, 1000)
        rows = [_read_joint(j, field["joints"][j.name], acceleration, margin) for j in joints]
        lower, upper, velocity, accelerations = np.array(rows).T
        endless = tuple(joint.kind == "continuous" for joint in joints)
        return cls(names, lower, upper, velocity, accelerations, endless, margin)

    def select(self, joint_names: Sequence[str]) -> "Limits":
        """The limits of these joints, in this order. Raises NotFound for an unknown one."""
        for name in joint_names:
            if name not in self.joint_names:
                raise NotFound.among("joint", name, self.joint_names)
        at = [self.joint_names.index(name) for name in joint_names]
        columns = self.lower[at], self.upper[at], self.velocity[at], self.acceleration[at]
        endless = tuple(self.endless[index] for index in at)
        return Limits(tuple(joint_names), *columns, endless, self.margin)

    def difference(self, a: ArrayLike, b: ArrayLike) -> Array:
        """`a` - `b` for (..., d) positions; for an endless joint, the short way round."""
        difference = np.subtract(a, b, dtype=float)
        shortest: Array = difference - math.tau * np.round(difference / math.tau) * self.endless
        return shortest

    def scaled(self, factor: float) -> "Limits":
        """With velocities and accelerations multiplied by `factor`."""
        return replace(
            self, velocity=self.velocity * factor, acceleration=self.acceleration * factor
        )


def _read_joint(joint: Joint, field: Field, acceleration: float, margin: float) -> list[float]:
    rated = joint.limits
    if joint.kind == "continuous" and not field.entries().keys() & {"lower", "upper"}:
        rated = rated | {"lower": -math.inf, "upper": math.inf}
    limits = read_joint_limits(rated, field, margin)
    return [*limits, field["acceleration"].number(acceleration, 0.01, 1000)]


def read_joint_limits(
    rated: Mapping[str, float], field: Field, margin: float = 0.0
) -> tuple[float, float, float]:
    """Lower, upper and velocity: the `rated` ones, completed or tightened by the YAML's."""
    field.entries(("lower", "upper", "velocity", "acceleration"))
    for key in ("lower", "upper", "velocity"):
        if key not in rated and field[key].value is None:
            raise field[key].error(
                "is missing, and the description has none: a joint without limits is never moved"
            )
    ends = rated.get("lower", -8 * math.pi), rated.get("upper", 8 * math.pi)
    lower = field["lower"].number(rated.get("lower"), *ends)
    upper = field["upper"].number(rated.get("upper"), *ends)
    if upper - lower <= 2 * margin:
        raise field.error(f"has no room from {lower:g} to {upper:g} with a margin of {margin:g}")
    velocity = field["velocity"].number(rated.get("velocity"), 0.01, rated.get("velocity", 20))
    return lower, upper, velocity
