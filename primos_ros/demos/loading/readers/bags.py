"""ROS 1 and ROS 2 bags, read without ROS."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from primos_ros.demos import marks
from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers.unnamed import joint_names
from primos_ros.demos.samples.recording import Messages, NotARecording, Recording
from primos_ros.errors import InvalidInput, PrimosError
from primos_ros.optional import needs

JOINT_STATE = "sensor_msgs/msg/JointState"


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The joint states in a .bag, .db3 or .mcap file, or in a ROS 2 bag's folder."""
    try:
        with _with_storage_named(path) as bag:
            return [replace(_recording(bag, options), exported=bool(marks.author(path)))]
    except PrimosError:
        raise
    except Exception as error:  # damage surfaces as the errors of SQLite, zstd, LZ4, struct ...
        raise InvalidInput(
            f"The bag cannot be read ({error}). If its recording was cut off, repair it with "
            "`rosbag reindex`, `ros2 bag reindex` or `mcap recover`."
        ) from error


@cache
def typestore(*, ros1: bool) -> Any:
    """The message definitions. JointState's is the same in all distributions of a ROS version."""
    with needs("rosbags", "Reading or writing a bag"):
        from rosbags.typesys import Stores, get_typestore
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)


@contextmanager
def _with_storage_named(path: Path) -> Iterator[Path]:
    """The bag, or a stand-in for one whose `storage_identifier` some releases leave empty."""
    metadata = (path / "metadata.yaml").read_text() if path.is_dir() else ""
    empty = re.search(r"""(?m)(?<=storage_identifier:) *(""|''|~|null)? *$""", metadata)
    if not empty:
        yield path
        return
    storage = " mcap" if any(path.glob("*.mcap*")) else " sqlite3"
    with TemporaryDirectory() as scratch:
        for part in path.iterdir():
            if part.name != "metadata.yaml":
                Path(scratch, part.name).symlink_to(part.resolve())
        named = metadata[: empty.start()] + storage + metadata[empty.end() :]
        Path(scratch, "metadata.yaml").write_text(named)
        yield Path(scratch)


def _recording(path: Path, options: ReadOptions) -> Recording:
    ros1 = path.is_file() and path.suffix.lower() == ".bag"
    types = typestore(ros1=ros1)
    from rosbags import rosbag1, rosbag2

    deserialize = types.deserialize_ros1 if ros1 else types.deserialize_cdr
    messages = Messages()
    notes: list[str] = []
    unnamed = cache(lambda count: joint_names(count, options, notes) if count else [])
    reader: Any = rosbag1.Reader(path) if ros1 else rosbag2.Reader(path)
    with reader:
        filled = [connection for connection in reader.connections if connection.msgcount]
        topics = sorted({c.topic for c in filled if c.msgtype == JOINT_STATE})
        if not topics:
            others = ", ".join(sorted({connection.topic for connection in filled})) or "none"
            raise NotARecording(f"The bag holds no sensor_msgs/JointState. Its topics: {others}.")
        topic = options.choose_topic(topics)
        chosen = [c for c in filled if c.topic == topic and c.msgtype == JOINT_STATE]
        for _, nanoseconds, data in reader.messages(chosen):
            message = deserialize(data, JOINT_STATE)
            stamp = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
            names = message.name or unnamed(len(message.position))
            messages.add(names, message.position.tolist(), stamp, 1e-9 * nanoseconds)
    return replace(messages.recording(), notes=notes)
