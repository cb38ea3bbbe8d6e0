"""What the name of a column or an array says about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

_UNITS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "us": "us µs μs usec usecs micros microsecond microseconds",
    "ns": "ns nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds",
    "rad": "rad rads radian radians",
    "deg": "deg degs degree degrees ° grad",
}
UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_UNIT_SUFFIX = rf"(.+?)(?:[\s_]in)?[\s_/.]+({'|'.join(UNIT_OF)})"
_TIME = r"time|times|timestamps?|stamps?|datetime|t|ts|elapsed|clock|zeit|temps|tiempo|tempo"
_POSITION = r"pos|positions?|angles?"
TAKE = r"demo|demonstration|take|trial|episode|run"
_QUANTITY = (
    r"q?vel|vels|veloc\w+|speeds?|q?acc|accs|accel\w*|jerk|efforts?|eff|torques?|trq|tau\w*|"
    r"forces?|wrench|twist|currents?|volt\w*|temp|temperatures?|d+q|qd+|q?d+ot|omega|stiffness|"
    r"damping|load|moment|err|errors?|poses?|orientation|quat\w*|tcp|ee|eef|cart\w*|"
    r"end (effector|pos\w*)|endpoint|imu|emg|[ftmq][xyz]|qw|r[xyz]|sin|cos|grams?|weight|mass|"
    r"battery|rewards?"
)
_BOOKKEEPING = (
    r"seq|frames?|idx|samples?|steps?|count|counter|row|id|unnamed|date|dt|status|mode|"
    r"label|button|scale|done|success"
)
_SHORT_OTHER = r"[vit] \d+|[xyz]|n|no|nr|(\w+ )?(pos|position) [xyz]|[xyz] (pos|position)"
_COMMANDED = r"cmd|commands?|commanded|des|desired|targets?|ref|reference|setpoint|goal|actions?"
_BODY = r"base|waist|torso|shoulder|elbow|forearm|wrist|hand|head|hip|knee|ankle"
_QUALIFIER = (
    rf"{_POSITION}|{_BODY}|actual|measured|states?|value|left|right|arm|upper|lower|pan|lift|tilt|"
    r"roll|pitch|yaw|flex|rotate|rad|deg"
)
_JOINT = r"(.+ )?((joints?|jnt|axis|theta)( [a-z]+)?( \d+)*( [a-z])?|(q|j|qpos) \d+)"
_YASKAWA_AXES = "slurbt"


@dataclass(frozen=True)
class Label:
    """A column's name without its unit, its words in lower case, and its unit or ""."""

    name: str
    words: str
    unit: str

    @cached_property
    def is_time(self) -> bool:
        """Such as "time", "t [ms]" or "seconds"."""
        if self.is_joint or re.search(r"\d", self.words):
            return False
        return self.has(_TIME) or UNIT_OF.get(self.words) in ("s", "ms", "us", "ns")

    @cached_property
    def is_take(self) -> bool:
        """Such as "demo" or "episode_index"."""
        return re.fullmatch(rf"({TAKE})( (id|idx|index|name|number))?", self.words) is not None

    @cached_property
    def is_position(self) -> bool:
        """Such as "elbow_pos" or "position.elbow"."""
        return self.has(_POSITION)

    @cached_property
    def is_joint(self) -> bool:
        """Such as "panda_joint1" or "q3"."""
        kuka = re.fullmatch(r"[ae] \d", self.core) and not self.has("left|right")
        return bool(kuka or re.fullmatch(_JOINT, self.core)) and not self.has(r"time\w*|stamps?")

    @cached_property
    def is_body_part(self) -> bool:
        """Such as "left_elbow" or "wrist_2"."""
        return self.has(_BODY) and not re.search(r"[^\d ]", self.core)

    @cached_property
    def is_axis(self) -> bool:
        """Such as "x", "px" or "tool_z": a Cartesian coordinate."""
        return re.fullmatch(r"(.+ |[pqor])?[xyz]", self.core) is not None and not self.is_joint

    @cached_property
    def is_commanded(self) -> bool:
        """What the arm was asked to do, not what it did."""
        return self.has(_COMMANDED)

    @cached_property
    def is_other_quantity(self) -> bool:
        """A velocity, an effort, a Cartesian pose, or anything in another unit."""
        return self.unit not in ("", "rad", "deg", "m", "mm", "%") or self.has(_QUANTITY)

    @cached_property
    def is_other(self) -> bool:
        """Another quantity, a time or a counter."""
        short = not self.words or re.fullmatch(_SHORT_OTHER, self.words) is not None
        finger = self.has("hand|finger|joint|left|right") and self.words != "joint index"
        counter = self.has(_BOOKKEEPING if finger else f"{_BOOKKEEPING}|index")
        return short or counter or self.is_time or self.is_take or self.is_other_quantity

    @cached_property
    def core(self) -> str:
        """The words without those that only say which joint it is, or that it is a position."""
        return " ".join(re.sub(rf"\b({_QUALIFIER})\b", "", self.words).split())

    @cached_property
    def joint_name(self) -> str:
        """The name without a word that only marks it as a position."""
        marker = rf"^({_POSITION})[\s_./:]+(?=\D)|[\s_./:]+({_POSITION})$"
        return re.sub(marker, "", self.name, flags=re.IGNORECASE)

    def has(self, pattern: str) -> bool:
        """Whether one of its words fits."""
        return re.search(rf"\b({pattern})\b", self.words) is not None


@lru_cache(maxsize=4096)
def label_of(text: str) -> Label:
    """Split "J1 [deg]", "time_ms" and the like."""
    name, unit = text, ""
    if re.fullmatch(r"(?!.*(time|rad|deg|stamp)|t_).*[\s_.]s", text, re.IGNORECASE):
        return Label(text, _words(text), "")  # Yaskawa's first axis is called S
    if match := re.fullmatch(r"(.+?)[\s_]*[(\[{](?:in )?(\D[^(\[{]*)[)\]}]", text):
        name, unit = match[1], match[2].strip().lower()
    elif match := re.fullmatch(_UNIT_SUFFIX, text, re.IGNORECASE):
        name, unit = match[1], match[2].lower()
    words = _words(name)
    if not unit and words.rpartition(" ")[2] in UNIT_OF and not words.endswith(" s"):
        unit = words.rpartition(" ")[2]
    return Label(name, words, UNIT_OF.get(unit, unit))


def labels_of(header: Sequence[str]) -> list[Label]:
    """The labels of a table's columns. Among S, L, U, R, B and T, neither S nor T is a time."""
    labels = list(map(label_of, header))
    letters = {label.words: column for column, label in enumerate(labels)}
    letters |= {label.words: at for at, label in enumerate(labels) if label.name.isupper()}
    if letters.keys() >= set(_YASKAWA_AXES):
        for letter in _YASKAWA_AXES:
            label = labels[letters[letter]]
            unit = "" if label.unit == "s" else label.unit
            labels[letters[letter]] = replace(label, words=f"axis {letter}", unit=unit)
    return labels


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced))
