"""JointState messages as ROS tools print them."""

import pytest

from primos_ros.demos import ReadingNote, load_demonstrations
from primos_ros.errors import InvalidInput


@pytest.fixture
def messages(truth):
    """Seconds, nanoseconds, names and positions, with the joints in a changing order."""
    result = []
    for index, (time, pose) in enumerate(zip(truth.times, truth.positions.tolist(), strict=True)):
        order = [(index + shift) % 3 for shift in range(3)]
        sec, nanosec = divmod(round(time * 1e9) + 1_700_000_000 * 10**9, 10**9)
        result.append((sec, nanosec, [truth.joints[i] for i in order], [pose[i] for i in order]))
    return result


def numbered(*stems, mark=""):
    return ",".join(f"{stem}{mark}{number}" for stem in stems for number in range(3))


ROS1 = "%time,field.header.seq,field.header.stamp,field.header.frame_id,"


@pytest.mark.parametrize("tail", [[], ["nan"] * 6], ids=["no velocities", "NaN velocities"])
def test_ros2_topic_echo_needs_no_header(tail, messages, save, read, assert_is_truth):
    rows = [(s, ns, "base_link", *names, *q, *tail) for s, ns, names, q in messages]
    assert_is_truth(read(save("", rows)))


@pytest.mark.parametrize("stamped", [True, False])
def test_rostopic_echo_goes_by_stamps_or_else_by_arrival(
    stamped, messages, save, read, assert_is_truth
):
    rows = []
    for index, (s, ns, names, q) in enumerate(messages):
        moment = s * 10**9 + ns
        arrival = moment + stamped * index % 4 * 10**6
        rows.append((arrival, index, moment * stamped, "", *names, *q, 7, 7, 7))
    header = ROS1 + numbered("field.name", "field.position", "field.velocity")
    assert_is_truth(read(save(header, rows)))


def test_a_second_publisher_with_shorter_rows_is_merged(
    messages, save, read, assert_is_truth, truth
):
    rows = []
    for s, ns, names, q in messages:
        moment = s * 10**9 + ns
        rows += [(moment, 0, moment, "", "gripper", 0.04, 0), (moment, 0, moment, "", *names, *q)]
    path = save(ROS1 + "field.name0,field.position0,field.velocity0", rows)
    assert read(path)[0].joint_names == ("gripper", *truth.joints)
    assert_is_truth(read(path, joints=truth.joints))


@pytest.mark.parametrize("spell", [tuple, list, lambda q: f"array('d', {q})", None])
def test_bagpy_is_read_with_positions_in_columns_or_in_one_cell(
    spell, messages, save, read, assert_is_truth
):
    columns = "position" if spell else numbered("position", mark="_")
    header = f"Time,header.seq,header.stamp.secs,header.stamp.nsecs,header.frame_id,name,{columns}"
    rows = [
        (s - 204, 0, s, ns, "", f'"{names}"', *([f'"{spell(q)}"'] if spell else q))
        for s, ns, names, q in messages
    ]
    assert_is_truth(read(save(header, rows)))


def test_stamps_that_cannot_be_seconds_give_way_to_receive_times_with_a_note(
    messages, save, assert_is_truth
):
    header = f"Time,header.stamp.secs,header.stamp.nsecs,name,{numbered('position', mark='_')}"
    rows = [(s + ns / 1e9, 1000 * s, ns, f'"{names}"', *q) for s, ns, names, q in messages]
    with pytest.warns(ReadingNote, match="too large to be seconds"):
        assert_is_truth(load_demonstrations(save(header, rows)))


def test_ros2_topic_echo_is_read_past_its_own_complaints(messages, save, read, assert_is_truth):
    rows = [(s, ns, "", *names, *q) for s, ns, names, q in messages]
    rows[7:7] = [["A message was lost!!!"], ["\ttotal count change:1"], ["\ttotal count: 1---"]]
    assert_is_truth(read(save("", rows)))


@pytest.mark.parametrize("cell", ["", "#DIV/0!", "(0.5)"])
def test_a_spoilt_position_never_becomes_a_joint(cell, messages, save, read):
    rows = [[s, ns, "", *names, *q] for s, ns, names, q in messages]
    rows[9][6] = cell
    if cell:
        with pytest.raises(InvalidInput, match="Line 10 does not hold one position for each"):
            read(save("", rows))
    else:
        assert len(read(save("", rows))[0].joint_names) == 3


def test_a_list_of_positions_in_each_row_needs_no_names(truth, save, read):
    wide = zip(truth.times, truth.positions.repeat(2, axis=1).tolist(), strict=True)
    rows = [(time, f'"{pose}"', '"[1, 2, 3]"') for time, pose in wide]
    (demo,) = read(save("timestamp,joint_positions,tool_position", rows))
    assert (demo.positions[:, ::2] == truth.positions).all()


def test_the_echo_of_another_message_is_refused(save, read):
    with pytest.raises(InvalidInput, match=r"no sensor_msgs/JointState.*--joints"):
        read(save("%time,field.data0,field.data1", [(1e9 * n, n, n) for n in range(9)]))


def test_plotjuggler_is_read_between_the_rows_of_other_topics(truth, save, read, assert_is_truth):
    series = [f"/arm/joint_states/{joint}/position" for joint in truth.joints]
    header = ["__time", "/arm/joint_states/joint1/velocity", *series, "/tool/pose/position/x"]
    rows = []
    for time, pose in zip(1.7e9 + truth.times, truth.positions, strict=True):
        rows += [(time, 9, *pose, ""), (time + 0.001, "", "", "", "", 0.5)]
    assert_is_truth(read(save(",".join(header), rows)))
    header[-1] = "/hand/joint_states/thumb/position"
    with pytest.raises(InvalidInput, match=r"/arm/joint_states, /hand/joint_states with --topic"):
        read(save(",".join(header), rows))
    assert_is_truth(read(save(",".join(header), rows), topic="arm/joint_states"))


def test_plotjuggler_without_names_takes_them_from_the_option(truth, save, read, assert_is_truth):
    header = "__time," + ",".join(f"/joint_states/position[{number}]" for number in range(3))
    rows = [(time, *pose) for time, pose in zip(truth.times, truth.positions, strict=True)]
    assert_is_truth(read(save(header, rows), joints=truth.joints))
