"""The ROS 1 message types that cross the link."""

import struct
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.demos.loading.readers.bags import typestore
from primos_ros.optional import needs

JOINT_STATE = "sensor_msgs/JointState"
TEXT = "std_msgs/String"
TRAJECTORY = "trajectory_msgs/JointTrajectory"
GOAL_ID = "actionlib_msgs/GoalID"
STATUSES = "actionlib_msgs/GoalStatusArray"
TOLERANCE = "control_msgs/JointTolerance"
GOAL = "control_msgs/FollowJointTrajectoryGoal"
ACTION_GOAL = "control_msgs/FollowJointTrajectoryActionGoal"
ACTION_RESULT = "control_msgs/FollowJointTrajectoryActionResult"
STATE = "control_msgs/JointTrajectoryControllerState"
SWITCH = "controller_manager_msgs/SwitchRequest"
CONTROLLERS = "controller_manager_msgs/Controllers"
INDIGO_CONTROLLERS = "controller_manager_msgs/IndigoControllers"

READINGS = {  # the types that a scale may publish, and their layout
    "std_msgs/Float64": "<d",
    "std_msgs/Float32": "<f",
    "std_msgs/Int32": "<i",
    "std_msgs/Int16": "<h",
}
# A leading header's stamp, behind ROS 1's sequence number or ROS 2's four bytes of encoding.
STAMP, STAMP_AT = struct.Struct("<iI"), 4

_POINT = "trajectory_msgs/JointTrajectoryPoint"
_RESULT = "control_msgs/FollowJointTrajectoryResult"
_CLAIM = "controller_manager_msgs/Claim"
_CONTROLLER = "controller_manager_msgs/Controller"
_INDIGO_CONTROLLER = "controller_manager_msgs/IndigoController"
_ERROR_CODES = (
    *("SUCCESSFUL", "INVALID_GOAL", "INVALID_JOINTS", "OLD_HEADER_TIMESTAMP"),
    *("PATH_TOLERANCE_VIOLATED", "GOAL_TOLERANCE_VIOLATED"),
)
# The types that rosbags lacks, field by field.
_FIELDS = {
    TOLERANCE: "string name, float64 position, float64 velocity, float64 acceleration",
    GOAL: f"{TRAJECTORY} trajectory, {TOLERANCE}[] path_tolerance, {TOLERANCE}[] goal_tolerance, "
    "duration goal_time_tolerance",
    ACTION_GOAL: f"Header header, {GOAL_ID} goal_id, {GOAL} goal",
    _RESULT: "".join(f"int32 {name}={-code}, " for code, name in enumerate(_ERROR_CODES))
    + "int32 error_code, string error_string",
    ACTION_RESULT: f"Header header, actionlib_msgs/GoalStatus status, {_RESULT} result",
    STATE: f"Header header, string[] joint_names, {_POINT} desired, {_POINT} actual, "
    f"{_POINT} error",
    SWITCH: "string[] start, string[] stop, int32 strictness",
    _CLAIM: "string interface, string[] joints",
    _CONTROLLER: f"string name, string state, string type, {_CLAIM}[] claims",
    _INDIGO_CONTROLLER: f"string name, string state, string type, {_CLAIM} claim",
    CONTROLLERS: f"{_CONTROLLER}[] controllers",
    INDIGO_CONTROLLERS: f"{_INDIGO_CONTROLLER}[] controllers",
}


class Kind(NamedTuple):
    """How a connection's header names a message type."""

    type: str
    md5sum: str
    message_definition: str


ANY = Kind("*", "*", "")


def _key(name: str) -> str:
    return name.replace("/", "/msg/")


@cache
def _store() -> Any:
    with needs("rosbags", "The link to ROS 1"):
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC)
    types: dict[str, Any] = {}
    for name, fields in _FIELDS.items():
        types |= get_types_from_msg(fields.replace(", ", "\n"), _key(name))
    store.register(types)
    for key in types:
        store.get_msgdef(key)  # generates code, which the first goal should not wait for
    return store


def kind(name: str) -> Kind:
    """The type's name, hash and definition."""
    definition, md5sum = _store().generate_msgdef(_key(name))
    return Kind(name, md5sum, definition)


def new(name: str, *fields: Any) -> Any:
    """A message with these fields, in their order."""
    return _store().types[_key(name)](*fields)


def encode(message: Any) -> memoryview:
    """A message's bytes."""
    data: memoryview = _store().serialize_ros1(message, message.__msgtype__)
    return data


def decode(name: str, data: bytes) -> Any:
    """A message from its bytes, which are checked."""
    return _store().deserialize_ros1(data, _key(name))


def as_ros2(name: str, data: bytes) -> bytearray:
    """The bytes of the same message in ROS 2."""
    return bytearray(typestore(ros1=False).ros1_to_cdr(data, _key(name)))


def stamp_of(data: bytes) -> int:
    """The stamp of a message that begins with a header, in nanoseconds."""
    seconds, nanoseconds = STAMP.unpack_from(data, STAMP_AT)
    return int(seconds * 10**9 + nanoseconds)


def duration(seconds: float) -> Any:
    """Seconds as a duration."""
    return new("builtin_interfaces/Duration", *divmod(round(seconds * 1e9), 10**9))


def header(stamp: int = 0) -> Any:
    """A header with a stamp in nanoseconds."""
    return new("std_msgs/Header", 0, new("builtin_interfaces/Time", *divmod(stamp, 10**9)), "")


def trajectory(
    joint_names: Iterable[str],
    points: Iterable[tuple[float, ArrayLike, ArrayLike, ArrayLike]],
    stamp: int = 0,
) -> Any:
    """A JointTrajectory. Each point is a time, positions, velocities and accelerations."""
    point, no_effort = _store().types[_key(_POINT)], np.zeros(0)
    messages = [
        point(*[np.ascontiguousarray(each, float) for each in state], no_effort, duration(time))
        for time, *state in points
    ]
    return new(TRAJECTORY, header(stamp), list(joint_names), messages)
