"""Other labs' files, against what NumPy alone reads from them."""

import numpy as np
import pytest

from primos_ros.errors import InvalidInput


@pytest.mark.parametrize(
    ("name", "count", "joints", "samples", "duration"),
    [
        ("lwr-pour/demo_x_2016-08-10-11-36-40.bag", 1, 7, 2501, 5.0),
        ("lwr-pour-obstacle", 10, 7, 3183, 6.364),
        ("panda-pour", 10, 7, 300, 14.95),
        ("exports/baxter_recorder.txt", 1, 16, 552, 5.5),
        ("exports/iiwa_simulated", 1, 7, 3586, 15.987),
        ("exports/lbr_standing_still", 1, 7, 2839, 7.095),
        ("exports/ros2_topic_echo.csv", 1, 5, 8758, 87.57),
        ("exports/rostopic_echo.csv", 1, 17, 141, 2.81),
        ("cmu/49_18.amc", 1, 62, 1102, 9.175),
    ],
)
def test_each_recording_loads(name, count, joints, samples, duration, shared_data, read):
    demos = read(shared_data / name)
    assert (len(demos), *demos[0].positions.shape) == (count, samples, joints)
    assert demos[0].duration == pytest.approx(duration, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "first", "options"),
    [
        ("baxter_recorder.txt", 1, {}),
        ("ros2_topic_echo.csv", 8, {}),
        ("bagpy.csv", 6, {}),
        ("no_time_column.csv", 0, {"rate": 10, "joints": [f"lbr_joint_{n}" for n in "1230456"]}),
    ],
)
def test_the_values_are_the_files(name, first, options, shared_data, read):
    path = shared_data / "exports" / name
    (demo,) = read(path, **options)
    columns = range(first, first + len(demo.joint_names))
    expected = np.loadtxt(path, delimiter=",", skiprows=1, usecols=columns, quotechar='"')
    np.testing.assert_array_equal(demo.positions, expected)


def test_a_bag_and_bagpys_export_of_it_agree(shared_data, read):
    (bag,) = read(shared_data / "exports/three_topics.bag", topic="/joint_states")
    (table,) = read(shared_data / "exports/bagpy.csv")
    assert bag.joint_names == table.joint_names
    np.testing.assert_array_equal(bag.times, table.times)
    np.testing.assert_array_equal(bag.positions, table.positions)


def test_motion_capture_agrees_with_its_conversion_by_others(shared_data, read):
    (text,) = read(shared_data / "cmu/35_01.amc")
    trials = read(shared_data / "cmu/subject_35.npz", rate=120)
    assert (len(trials), text.joint_names) == (33, trials[0].joint_names)
    np.testing.assert_allclose(text.positions[:, 3:], trials[0].positions[:, 3:], atol=1e-6)


def test_the_panda_pours_come_with_their_grams(shared_data, read):
    grams = [demo.outcomes["grams"] for demo in read(shared_data / "panda-pour")]
    assert grams == [54, 28, 70, 20, 48, 34, 66, 6, 70, 40]


def test_ten_pours_in_one_recording_are_found_again(shared_data, save, read):
    pours = read(shared_data / "lwr-pour-obstacle")
    there_and_back = [
        np.vstack(
            [
                np.linspace(before.positions[0], pour.positions[0], 1000),
                [pour.positions[0]] * 1000,
                pour.positions,
                pour.positions[::-1],
            ]
        )[::10]
        for before, pour in zip([pours[0], *pours], pours, strict=False)
    ]
    positions = np.vstack(there_and_back)
    path = save(",".join(pours[0].joint_names), positions)
    assert len(read(path, rate=50, split=True)) == 10


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_time_column.csv", "no times.*--rate"),
        ("three_topics.bag", "Several topics.*--topic"),
        ("plotjuggler_no_positions.csv", "holds no joint positions"),
    ],
)
def test_an_ambiguous_or_empty_file_gets_its_message(name, message, shared_data, read):
    with pytest.raises(InvalidInput, match=message):
        read(shared_data / "exports" / name)
