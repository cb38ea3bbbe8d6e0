"""Joint limits, from the description and the YAML."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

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
        lower: The end of the joint's range in rad, without the margin.
        upper: The other end.
        velocity: In rad/s.
        acceleration: In rad/s².
        margin: How far movements stay from both ends, in rad.
    """

    joint_names: tuple[str, ...]
    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    margin: float = DEFAULT_MARGIN

    @classmethod
    def read(cls, joints: Sequence[Joint], field: Field) -> "Limits":
        """The description's limits, which the YAML may complete or tighten but not widen.

        Raises:
            InvalidInput: A joint is left without a limit.
        """
        names = tuple(joint.name for joint in joints)
        field.entries(("margin", "acceleration", "joints"))
        field["joints"].entries(names)
        margin = field["margin"].number(DEFAULT_MARGIN, 0.0, 0.5)
        acceleration = field["acceleration"].number(DEFAULT_ACCELERATION, 0.01, 1000)
        rows = [_read_joint(j, field["joints"][j.name], acceleration, margin) for j in joints]
        lower, upper, velocity, accelerations = np.array(rows).T
        return cls(names, lower, upper, velocity, accelerations, margin)

    def select(self, joint_names: Sequence[str]) -> "Limits":
        """The limits of these joints, in this order. Raises NotFound for an unknown one."""
        for name in joint_names:
            if name not in self.joint_names:
                raise NotFound.among("joint", name, self.joint_names)
        at = [self.joint_names.index(name) for name in joint_names]
        columns = self.lower[at], self.upper[at], self.velocity[at], self.acceleration[at]
        return Limits(tuple(joint_names), *columns, self.margin)

    def scaled(self, factor: float) -> "Limits":
        """With velocities and accelerations multiplied by `factor`."""
        return replace(
            self, velocity=self.velocity * factor, acceleration=self.acceleration * factor
        )


def _read_joint(joint: Joint, field: Field, acceleration: float, margin: float) -> list[float]:
    field.entries(("lower", "upper", "velocity", "acceleration"))
    rated = joint.limits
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
    return [lower, upper, velocity, field["acceleration"].number(acceleration, 0.01, 1000)]
