"""One recorded movement and what came of it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.outcomes import checked_outcomes
from primos_ros.errors import InvalidInput, NotFound


class Demonstration:
    """Joint positions over time. The arrays are read-only copies of the arguments.

    Attributes:
        times: (T,) in s. They may start anywhere and repeat, but never run backwards.
        positions: (T, d) in rad.
        joint_names: The d columns.
        outcomes: What was measured afterwards, such as {"grams": 54}. Missing ones are absent.
        context: What was known beforehand, such as {"target_height": 0.3}.
        name: How messages and reports refer to it.

    Raises:
        InvalidInput: Shapes disagree, a value is not finite, or no time passes.
    """

    def __init__(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        joint_names: Iterable[str],
        outcomes: Mapping[str, float] | None = None,
        name: str = "",
        context: Mapping[str, float] | None = None,
    ) -> None:
        self.name = name
        try:
            self.times = _frozen(times)
            self.positions = _frozen(positions)
            self.joint_names = tuple(map(str, joint_names))
            self.outcomes = checked_outcomes(outcomes or {})
            self.context = checked_outcomes(context or {})
            self._check_shapes()
            self._check_values()
        except (InvalidInput, TypeError, ValueError) as error:
            raise InvalidInput(f"Demonstration{f' {name!r}' if name else ''}: {error}") from error

    @property
    def duration(self) -> float:
        """Seconds from the first sample to the last."""
        return float(self.times[-1] - self.times[0])

    def with_joints(self, joint_names: Sequence[str]) -> "Demonstration":
        """The same movement with only these joints, in this order.

        Raises:
            NotFound: It has no such joint.
        """
        if tuple(joint_names) == self.joint_names:
            return self
        for joint in joint_names:
            if joint not in self.joint_names:
                raise NotFound.among(f"joint in {self.name!r}", joint, self.joint_names)
        positions = self.positions[:, [self.joint_names.index(joint) for joint in joint_names]]
        return self.with_samples(self.times, positions, joint_names)

    def with_samples(
        self, times: ArrayLike, positions: ArrayLike, joint_names: Iterable[str] | None = None
    ) -> "Demonstration":
        """Other samples under the same name, outcomes and context."""
        joints = self.joint_names if joint_names is None else joint_names
        return Demonstration(times, positions, joints, self.outcomes, self.name, self.context)

    def with_outcomes(self, outcomes: Mapping[str, float]) -> "Demonstration":
        """The same movement with these outcomes added or replaced."""
        return self.with_labels(outcomes, {})

    def with_labels(
        self, outcomes: Mapping[str, float], context: Mapping[str, float]
    ) -> "Demonstration":
        """The same movement with these outcomes and this context added or replaced."""
        demo = Demonstration.adopt(self.times, self.positions, self.joint_names, self.name)
        demo.outcomes = checked_outcomes({**self.outcomes, **outcomes})
        demo.context = checked_outcomes({**self.context, **context})
        return demo

    @classmethod
    def adopt(
        cls, times: Array, positions: Array, joint_names: Sequence[str], name: str
    ) -> "Demonstration":
        """One that takes over, without a copy, arrays that are known to be valid."""
        demo = cls.__new__(cls)
        demo.times, demo.positions = np.ascontiguousarray(times), np.ascontiguousarray(positions)
        demo.times.flags.writeable = demo.positions.flags.writeable = False
        demo.joint_names, demo.name, demo.outcomes, demo.context = tuple(joint_names), name, {}, {}
        demo._check_shapes()
        return demo

    def __repr__(self) -> str:
        samples, joints = self.positions.shape
        return (
            f"<Demonstration {self.name!r}: {samples} samples of {joints} joints "
            f"over {self.duration:.2f} s, outcomes {self.outcomes}>"
        )

    def _check_shapes(self) -> None:
        expected = (self.times.size, len(self.joint_names))
        if self.times.ndim != 1 or self.positions.shape != expected:
            raise InvalidInput(
                f"times of shape {self.times.shape} and {expected[1]} joint names need positions "
                f"of shape {expected}, not {self.positions.shape}."
            )
        if self.times.size < 2 or not self.joint_names:
            raise InvalidInput("it needs at least two samples and one joint.")
        if len(set(self.joint_names)) < len(self.joint_names):
            joint, count = Counter(self.joint_names).most_common(1)[0]
            raise InvalidInput(f"joint {joint!r} is named {count} times.")

    def _check_values(self) -> None:
        if not np.isfinite(self.times).all():
            raise InvalidInput(f"time {np.argmin(np.isfinite(self.times))} is not finite.")
        if not np.isfinite(self.positions).all():
            row, column = np.argwhere(~np.isfinite(self.positions))[0]
            raise InvalidInput(f"{self.joint_names[column]} is not finite at sample {row}.")
        backwards = np.diff(self.times) < 0
        if backwards.any():
            raise InvalidInput(f"time runs backwards at sample {backwards.argmax() + 1}.")
        if self.duration == 0:
            raise InvalidInput("all samples have the same time.")


def _frozen(values: ArrayLike) -> Array:
    array = np.array(values, dtype=np.float64, order="C")
    array.flags.writeable = False
    return array
