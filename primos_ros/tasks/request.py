"""What someone asks the arm to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from primos_ros.motion.cartesian import LinkTarget


@dataclass(frozen=True, eq=False)
class Request:
    """One movement, given by `alpha`, by `target` or by the name of a saved `movement`.

    Attributes:
        alpha: (c,).
        target: The outcomes that are wanted, such as {"x": 0.4}.
        offset: (d·f,) weights that are added to those of α.
        context: What is known before the movement.
        via_points: Places through which the movement is bent.
        model_id: If given, the request is refused unless the model has this id.
        nearest: Whether an infeasible α is replaced by a feasible one nearby, or else refused.
        allow_slowing: Whether a `target` may be slowed, though that changes its outcome.
        dose: Whether to measure while moving, and go on until the target is reached.
        fresh: Whether to predict from the demonstrations alone, without earlier rollouts.
        task_file: For an executor, the `name` of the TaskFile that will measure the movement.
    """

    alpha: ArrayLike = ()
    target: Mapping[str, float] = field(default_factory=dict)
    movement: str = ""
    offset: ArrayLike | None = None
    context: Mapping[str, float] = field(default_factory=dict)
    via_points: Sequence[LinkTarget] = ()
    model_id: str = ""
    nearest: bool = False
    allow_slowing: bool = False
    dose: bool = False
    fresh: bool = False
    task_file: str = ""

    @property
    def may_be_slowed(self) -> bool:
        """An α stays the same movement when it is slowed, but an outcome does not stay the same."""
        return self.allow_slowing or self.dose or not self.target
