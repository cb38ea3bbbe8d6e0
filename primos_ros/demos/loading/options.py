"""What settles the questions that a file leaves open."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from primos_ros.demos.names import match_names
from primos_ros.errors import InvalidInput

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
RADIANS_PER = {"rad": 1.0, "deg": math.pi / 180}


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of `load_demonstrations` that the readers need."""

    topic: str | None = None
    joints: Sequence[str] | None = None
    rate: float | None = None
    time_column: str | None = None
    time_unit: str | None = None
    angle_unit: str | None = None
    max_gap: float | None = None
    unwrap: bool = True
    arrays: Sequence[str] | None = None
    ranges: Mapping[str, tuple[float, float]] | None = None

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *SECONDS_PER):
            raise InvalidInput(f"{option('time_unit')} must be one of {', '.join(SECONDS_PER)}.")
        if self.angle_unit not in (None, *RADIANS_PER):
            raise InvalidInput(f"{option('angle_unit')} must be one of {', '.join(RADIANS_PER)}.")
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise InvalidInput(f"{option('rate')} must be a positive number of Hz.")
        if self.max_gap is not None and not self.max_gap > 0:
            raise InvalidInput(f"{option('max_gap')} must be a positive number of seconds.")
        for name, value in (("joints", self.joints), ("arrays", self.arrays)):
            if isinstance(value, str):
                raise InvalidInput(f"{name}= takes a list of names, such as [{value!r}].")
        for joint, ends in (self.ranges or {}).items():
            if len(ends) != 2 or not 0 < abs(ends[1] - ends[0]) <= 4 * math.pi:
                raise InvalidInput(f"The range of {joint} needs two ends in rad, not {ends}.")

    def ranges_of(self, joints: Sequence[str]) -> dict[str, tuple[float, float]]:
        """The angles that -100 and 100 stand for, for those joints that have been given them."""
        given = (self.ranges or {}).items()
        return {joint: ends for name, ends in given for joint in match_names([name], joints)}

    def choose_topic(self, topics: Sequence[str]) -> str:
        """The topic to read among those that hold joint states."""
        wanted = (self.topic or "").strip("/")
        matching = [topic for topic in topics if self.topic is None or topic.strip("/") == wanted]
        if len(matching) == 1:
            return matching[0]
        cause = "Several topics hold" if self.topic is None else f"{self.topic} holds no"
        raise InvalidInput(
            f"{cause} joint states. Choose one of {', '.join(topics)} with {option('topic')}."
        )


def option(name: str) -> str:
    """How a message names an option, for users of the command line and of Python."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"
