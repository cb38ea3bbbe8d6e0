"""Which joints of a description are arms, which are grippers, and which move nothing."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from primos_ros.demos.channels import is_gripper
from primos_ros.errors import InvalidInput
from primos_ros.motion.robot import urdf

_ARM_JOINTS = 5  # A shorter chain beside a longer one is a finger, a neck or a wheel.
_MOST_FINGERS = 3  # More make a hand, which no single controller is likely to move.
_ABSURD_RANGE = 16 * math.pi


class Layout:
    """The movable joints of a description."""

    def __init__(self, description: Element) -> None:
        self._joints = joints = urdf.joints_of(description)
        self._moving = {name: joint for name, joint in joints.items() if joint.kind != "fixed"}
        # For each link, the movable joints between it and the root.
        self._above: dict[str, list[str]] = {}
        for name, joint in joints.items():
            own = [name] if name in self._moving else []
            self._above[joint.child] = [*self._above.get(joint.parent, []), *own]
        links = urdf.links_of(description)
        solid = [name for name, link in links.items() if link.find("*/geometry") is not None]
        self._with_shapes = {joint for link in solid for joint in self._above.get(link, [])}
        self._carrying = {joint for chain in self._above.values() for joint in chain[:-1]}

    def _carrier(self, joint: urdf.Joint) -> str | None:
        return next(reversed(self._above.get(joint.parent, [])), None)

    def _is_dummy(self, joint: urdf.Joint) -> bool:
        """Drivers add joints that move nothing, to carry a stiffness or the like."""
        real = self._with_shapes | self._carrying
        beside = (n for n, j in self._moving.items() if self._carrier(j) == self._carrier(joint))
        span = joint.limits.get("upper", 0) - joint.limits.get("lower", 0)
        return joint.name not in real and (span > _ABSURD_RANGE or not real.isdisjoint(beside))

    def _is_finger(self, joint: urdf.Joint) -> bool:
        # An arm's last joint often carries a `gripper_link`, but that is no finger.
        return is_gripper(joint.name) or is_gripper(joint.child.lower().replace("grip", ""))

    def arms(self) -> list[list[str]]:
        """The long unbranched chains of rotary joints, without fingers and coupled joints."""
        coupled = {n for j in self._moving.values() if j.mimic for n in (j.name, j.mimic[0])}
        real = [joint for joint in self._moving.values() if not self._is_dummy(joint)]
        branches = Counter(map(self._carrier, real))
        chains: dict[str | None, list[str]] = {}
        for joint in real:
            if (
                joint.kind in urdf.ROTARY
                and joint.name not in coupled
                and not self._is_finger(joint)
            ):
                before = self._carrier(joint)
                chain = chains.pop(before, []) if branches[before] == 1 else []
                chains[joint.name] = [*chain, joint.name]
        if not chains:
            raise InvalidInput("The description has no revolute joint, so it has no arm to move.")
        shortest = min(_ARM_JOINTS, max(map(len, chains.values())))
        return [chain for chain in chains.values() if len(chain) >= shortest]

    def gripper(self, arm: Sequence[str]) -> list[str]:
        """The joints that drive the fingers at the end of an arm; none if that is not clear."""
        driven = [
            joint
            for joint in self._moving.values()
            if arm[-1] in self._above.get(joint.parent, []) and not joint.mimic
            if joint.name not in arm and not self._is_dummy(joint)
            if joint.kind != "continuous"  # a motor's own shaft, beside the fingers that it drives
        ]
        clear = all(self._is_finger(joint) and "lower" in joint.limits for joint in driven)
        return [joint.name for joint in driven] if clear and len(driven) <= _MOST_FINGERS else []

    def locked(self, used: Sequence[str]) -> Mapping[str, float]:
        """Positions for the joints that are not `used`: zero, or the nearer limit."""
        return {
            name: min(max(0.0, joint.limits.get("lower", 0.0)), joint.limits.get("upper", 0.0))
            for name, joint in self._moving.items()
            if name not in used and not joint.mimic
        }
