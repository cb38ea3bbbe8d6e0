"""What the name of a column says about it."""

import re
from typing import NamedTuple

_UNITS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "us": "us µs μs usec usecs micros microsecond microseconds",
    "ns": "ns nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds",
    "rad": "rad rads radian radians",
    "deg": "deg degs degree degrees ° grad",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_UNIT_SUFFIX = rf"(.+?)(?:[\s_]in)?[\s_/.]+({'|'.join(_UNIT_OF)})"
_TIME = r"time|times|timestamps?|stamps?|datetime|t|ts|elapsed|clock|zeit|temps|tiempo|tempo"
_POSITION = r"pos|positions?|angles?"
_TAKE = r"(demo|demonstration|take|trial|episode|run)( (id|index|name|number))?"
_DERIVED = (
    r"vel|vels|veloc\w+|speeds?|acc|accs|accel\w*|jerk|efforts?|eff|torques?|trq|tau\w*|forces?|"
    r"wrench|twist|currents?|volt\w*|temp|temperatures?|d+q|qd+|q?d+ot|omega|stiffness|damping|"
    r"err|errors?|pose|orientation|quat\w*|tcp|ee|eef|cart\w*|endpoint|imu|emg|[ftmq][xyz]|qw|"
    r"r[xyz]|seq|frames?|index|idx|samples?|steps?|count|counter|row|id|unnamed|date|dt|status|"
    r"mode|label|button|grams?|weight|mass|scale|battery|reward"
)
_SHORT_DERIVED = r"[vit] \d+|[xyz]|n|no|nr|(\w+ )?(pos|position) [xyz]|[xyz] (pos|position)"
_COMMANDED = r"cmd|commands?|commanded|des|desired|targets?|ref|reference|setpoint|goal|action"
_JOINT = r".*\b(joints?|axis|theta|jnt)\b.*|(\w+ )?[qj] \d+|[ae] \d"


class Label(NamedTuple):
    """A column's name without its unit, its words in lower case, and its unit or ""."""

    name: str
    words: str
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Label":
        """Split "J1 [deg]", "time_ms" and the like."""
        name, unit = text, ""
        if match := re.fullmatch(r"(.+?)[\s_]*[(\[{](?:in )?(\D[^(\[{]*)[)\]}]", text):
            name, unit = match[1], match[2].strip().lower()
        elif match := re.fullmatch(_UNIT_SUFFIX, text, re.IGNORECASE):
            name, unit = match[1], match[2].lower()
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
        words = re.findall(r"[^\W\d_]+|\d+", spaced)
        if not unit and words and words[-1] in _UNIT_OF:
            unit = words[-1]
        if text.lower().endswith("_s") and not re.search(r"time|rad|deg|stamp|^t_", text.lower()):
            name, unit = text, ""  # Yaskawa's first axis is called S
        return cls(name, " ".join(words), _UNIT_OF.get(unit, unit))

    @property
    def is_time(self) -> bool:
        """Such as "time", "t [ms]" or "seconds"."""
        if self.is_joint or re.search(r"\d", self.words):
            return False
        return self._has(_TIME) or _UNIT_OF.get(self.words) in ("s", "ms", "us", "ns")

    @property
    def is_take(self) -> bool:
        """Such as "demo" or "episode_index"."""
        return re.fullmatch(_TAKE, self.words) is not None

    @property
    def is_position(self) -> bool:
        """Such as "elbow_pos" or "position.elbow"."""
        return self._has(_POSITION)

    @property
    def is_joint(self) -> bool:
        """Such as "panda_joint1" or "q3"."""
        return re.fullmatch(_JOINT, self.words) is not None

    @property
    def is_commanded(self) -> bool:
        """What the arm was asked to do, not what it did."""
        return self._has(_COMMANDED)

    @property
    def is_other(self) -> bool:
        """A velocity, an effort, a Cartesian pose, a counter, or anything in another unit."""
        if self.unit not in ("", "rad", "deg", "m", "mm", "%") or not self.words:
            return True
        short = re.fullmatch(_SHORT_DERIVED, self.words) is not None
        return short or self._has(_DERIVED) or self.is_time or self.is_take

    @property
    def joint_name(self) -> str:
        """The name without a word that only marks it as a position."""
        marker = rf"^({_POSITION})[\s_./:]+(?=\D)|[\s_./:]+({_POSITION})$"
        return re.sub(marker, "", self.name, flags=re.IGNORECASE)

    def _has(self, pattern: str) -> bool:
        return re.search(rf"\b({pattern})\b", self.words) is not None
