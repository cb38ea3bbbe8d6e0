"""What the planner returns, and how it is put together from its checked parts."""

from dataclasses import dataclass
from typing import NamedTuple

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.motion.approach.find import Approach
from primos_ros.motion.curves.waypoints import joined, prolonged
from primos_ros.motion.doubts import start_doubts
from primos_ros.motion.gripping import Stroke


@dataclass(frozen=True, eq=False)
class Plan:
    """Checked waypoints: an approach from the start pose, then the movement.

    Attributes:
        trajectory: Under the robot's joint names; from rest at time 0 to rest.
        alpha: (c,) the α that is executed.
        approach_duration: When the movement begins, in s.
        approach_slowing: By how much the limits have stretched the approach; at least 1.
        movement_slowing: The same for the movement.
        strokes: What the grippers do meanwhile, on the trajectory's clock and in order.
        doubts: Sentences that the user should read before the arm moves.
    """

    trajectory: Trajectory
    alpha: Array
    approach_duration: float
    approach_slowing: float
    movement_slowing: float
    strokes: tuple[Stroke, ...] = ()
    doubts: tuple[str, ...] = ()


class CheckedMovement(NamedTuple):
    """A movement without its approach. A stroke before time 0 prepares a gripper for it."""

    trajectory: Trajectory
    slowing: float
    strokes: list[Stroke]


def assembled(
    approach: Approach, movement: CheckedMovement | None, alpha: Array, doubts: tuple[str, ...]
) -> Plan:
    """One after the other. The arm waits for the grippers, before the movement and after it."""
    strokes = sorted(movement.strokes if movement else (), key=lambda stroke: stroke.begin)
    first = prolonged(approach.trajectory, -strokes[0].begin if strokes else 0)
    trajectory = joined([first, *([movement.trajectory] if movement else [])])
    begins = float(trajectory.times[len(first.times) - 1])
    strokes = [stroke.retimed(1, begins) for stroke in strokes]
    last = max((stroke.end for stroke in strokes), default=0.0)
    trajectory = prolonged(trajectory, last - trajectory.times[-1])
    doubts += tuple(start_doubts(first.joint_names, first.positions[0], first.positions[-1]))
    slowing = movement.slowing if movement else 1.0
    return Plan(trajectory, alpha, begins, approach.slowing, slowing, tuple(strokes), doubts)
