"""Bags of every storage and compression, written here by rosbags."""

import numpy as np
import pytest
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from primos_ros.demos import Demonstration
from primos_ros.demos.export import write_demonstrations
from primos_ros.errors import InvalidInput

JOINT_STATE = "sensor_msgs/msg/JointState"


@pytest.fixture
def write(truth):
    def write(writer, rows=slice(None), topics=("/joint_states",)):
        ros1 = isinstance(writer, rosbag1.Writer)
        store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
        serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
        with writer:
            writer.add_connection("/silent/joint_states", JOINT_STATE, typestore=store)
            connections = [writer.add_connection(t, JOINT_STATE, typestore=store) for t in topics]
            for time, pose in zip(truth.times[rows], truth.positions[rows], strict=True):
                moment = round((100 + time) * 1e9)
                stamp = store.types["builtin_interfaces/msg/Time"](*divmod(moment, 10**9))
                header = store.types["std_msgs/msg/Header"](*[0] * ros1, stamp, "")
                for shift, connection in enumerate(connections):
                    fields = header, list(truth.joints), pose + shift, np.empty(0), np.empty(0)
                    message = serialize(store.types[JOINT_STATE](*fields), JOINT_STATE)
                    writer.write(connection, moment + 10**12, message)
        return writer.path

    return write


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_ros1_bags_are_read(compression, tmp_path, write, read, assert_is_truth):
    writer = rosbag1.Writer(tmp_path / "pour.bag")
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    assert_is_truth(read(write(writer)))


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
def test_ros2_bags_are_read(storage, compression, tmp_path, write, read, assert_is_truth):
    plugin = rosbag2.StoragePlugin[storage]
    writer = rosbag2.Writer(tmp_path / "pour.1", version=8, storage_plugin=plugin)
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    folder = write(writer)
    assert_is_truth(read(folder))
    assert [demo.name for demo in read(tmp_path)] == ["pour.1"]
    (file,) = folder.glob("pour*")
    assert_is_truth(read(file))


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
def test_a_split_ros2_bag_is_one_demonstration(
    storage, compression, tmp_path, write, read, assert_is_truth
):
    folder, plugin, parts = tmp_path / "bags" / "pour", rosbag2.StoragePlugin[storage], []
    folder.mkdir(parents=True)
    for number, rows in enumerate([slice(30), slice(30, 70), slice(70, None)]):
        writer = rosbag2.Writer(tmp_path / f"pour_{number}", version=8, storage_plugin=plugin)
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        (file,) = write(writer, rows).glob("pour*")
        file.rename(folder / file.name)
        parts += yaml.safe_load((writer.path / "metadata.yaml").read_text()).values()
    whole = parts[0]
    for part in parts[1:]:
        for key in ("relative_file_paths", "files", "message_count"):
            whole[key] += part[key]
    end = parts[-1]["starting_time"]["nanoseconds_since_epoch"]
    end += parts[-1]["duration"]["nanoseconds"]
    whole["duration"] = {"nanoseconds": end - whole["starting_time"]["nanoseconds_since_epoch"]}
    whole["topics_with_message_count"][1]["message_count"] = whole["message_count"]
    (folder / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": whole}))
    assert_is_truth(read(folder))
    assert [demo.name for demo in read(folder.parent)] == ["pour"]
    if compression == "NONE":
        (folder / "metadata.yaml").unlink()  # as after a crash
        assert_is_truth(read(folder))


def test_a_ros2_bag_without_its_metadata_is_read(tmp_path, write, read, assert_is_truth):
    (write(rosbag2.Writer(tmp_path / "pour", version=8)) / "metadata.yaml").unlink()
    assert_is_truth(read(tmp_path))


def test_the_files_of_a_split_bag_are_joined_and_separate_takes_are_not(
    tmp_path, write, read, assert_is_truth
):
    for number, rows in enumerate([slice(30), slice(30, 70), slice(70, None)], start=9):
        write(rosbag1.Writer(tmp_path / f"pour_{number}.bag"), rows)
    assert_is_truth(read(tmp_path))
    write(rosbag1.Writer(tmp_path / "pour_12.bag"))
    assert [demo.name for demo in read(tmp_path)] == ["pour", "pour_12"]


def test_several_topics_need_a_choice(tmp_path, write, read, assert_is_truth):
    path = write(rosbag1.Writer(tmp_path / "pour.bag"), topics=("/measured", "/planned"))
    with pytest.raises(InvalidInput, match=r"Several topics.*/measured, /planned with --topic"):
        read(path)
    with pytest.raises(InvalidInput, match="/other holds no joint states"):
        read(path, topic="/other")
    assert_is_truth(read(path, topic="/measured"))


def test_messages_without_names_are_read(truth, tmp_path, write, read, assert_is_truth):
    truth.joints = ()
    assert_is_truth(read(write(rosbag1.Writer(tmp_path / "p.bag")), joints=list("abc")), "abc")


def test_a_bag_without_joint_states_is_refused(tmp_path, write, read):
    with pytest.raises(InvalidInput, match="no sensor_msgs/JointState"):
        read(write(rosbag1.Writer(tmp_path / "pour.bag"), topics=()))


@pytest.mark.parametrize("suffix", [".bag", ".db3", ".mcap"])
def test_a_damaged_bag_is_refused(suffix, tmp_path, write, read):
    content = write(rosbag1.Writer(tmp_path / "whole.bag")).read_bytes()
    (tmp_path / f"cut{suffix}").write_bytes(content[: len(content) // 2])
    with pytest.raises(InvalidInput, match=f"cut{suffix}: The bag cannot be read"):
        read(tmp_path / f"cut{suffix}")


def test_a_bag_whose_storage_is_not_named_is_read(truth, tmp_path, read, assert_is_truth):
    demo = Demonstration(truth.times, truth.positions, truth.joints, name="take")
    for kind in ("mcap", "db3"):
        (bag,) = write_demonstrations([demo], tmp_path / kind, "ros2")
        (part,) = write_demonstrations([demo], bag, kind, overwrite=True)
        metadata = (bag / "metadata.yaml").read_text().replace("take.db3", part.name)
        (bag / "metadata.yaml").write_text(
            metadata.replace("identifier: sqlite3", 'identifier: ""')
        )
        assert_is_truth(read(bag))
        assert_is_truth(read(part))
