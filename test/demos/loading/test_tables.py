"""Plain tables, as people save them."""

import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from primos_ros.errors import InvalidInput, PrimosError

HEADER = "time,joint1,joint2,joint3"


@pytest.fixture
def rows(truth):
    return np.column_stack([truth.times, truth.positions])


@pytest.fixture
def text(rows):
    return "\n".join([HEADER, *(",".join(f"{value:.6f}" for value in row) for row in rows)])


def german(text):
    return text.replace(",", ";").replace(".", ",")


def each_line(change):
    return lambda text: "\n".join(map(change, text.split("\n")))


SAVINGS = {
    "as it is": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "a space after each comma": lambda text: text.replace(",", ", "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": german,
    "decimal commas between tabs": lambda text: german(text).replace(";", "\t"),
    "quoted decimal commas": each_line(lambda line: '"' + german(line).replace(";", '","') + '"'),
    "a BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "a title": lambda text: f"Pour 3, left arm\nRate,50,,\n,,,\n{text}",
    "a separator hint": lambda text: f"sep=;\n{german(text)}",
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "savetxt's header": lambda text: f"# made by hand\n# {text.replace(',', ' ')}",
    "a row of units": lambda text: text.replace("\n", "\ns,rad,rad,rad\n", 1),
    "a trailing comma": each_line(lambda line: f"{line},"),
    "reversed columns": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "reversed rows": lambda text: "\n".join([HEADER, *text.split("\n")[:0:-1]]),
    "a footer": lambda text: f"{text}\nMean,1,2,3\nExported on Monday",
    "a last row cut short": lambda text: f"{text}\n2.02,1.0",
    "a repeated header": lambda text: text.replace("\n1.000000", f"\n{HEADER}\n1.000000"),
    "a minus sign": lambda text: text.replace("-", "−"),
    "a column of remarks": each_line(lambda line: f'{line},"remark, 1, 2"'),
    "remarks first": each_line(lambda line: f'"remark, 1, 2",{line}'),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saving, text, save, read, assert_is_truth):
    assert_is_truth(read(save(SAVINGS[saving](text))))


@pytest.mark.parametrize(
    ("name", "scale", "origin", "noted"),
    [
        ("Time (s)", 1, 0, False),
        ("time_ms", 1e3, 0, False),
        ("t [ns]", 1e9, 0, False),
        ("timeMs", 1e3, 0, False),
        ("TIME_S", 1, 0, False),
        ("seconds", 1, 0, False),
        ("timestamp", 1, 1.7e9, False),
        ("timestamp", 1e3, 1.7e9, True),
        ("stamp", 1e9, 1.7e9, True),
        ("time", 1e3, 0, True),
        ("time", 1e6, 0, True),
        ("time", 1e9, 86400, True),
        ("czas", 1, 0, True),
    ],
)
def test_times_come_back_in_seconds_and_no_unit_is_guessed_in_silence(
    name, scale, origin, noted, rows, save, read, assert_is_truth
):
    rows[:, 0] = (rows[:, 0] + origin) * scale
    assert_is_truth(read(save(HEADER.replace("time", name), rows)))
    assert bool(read.notes) == noted


def test_stamps_in_two_columns_and_calendar_times_are_read(truth, save, read, assert_is_truth):
    nanoseconds = (truth.times * 1e9).round().astype(int)
    split = [
        (1700000000 + n // 10**9, n % 10**9, *q)
        for n, q in zip(nanoseconds, truth.positions, strict=True)
    ]
    assert_is_truth(read(save("stamp_sec,stamp_nanosec,joint1,joint2,joint3", split)))
    moments = np.datetime64("2024-05-01T23:59:59") + nanoseconds.astype("timedelta64[ns]")
    dated = [(f"{m}Z", *q) for m, q in zip(moments, truth.positions, strict=True)]
    assert_is_truth(read(save(HEADER, dated)))


def test_frame_numbers_are_not_taken_for_a_time(rows, save, read, assert_is_truth):
    rows[:, 0] = np.arange(len(rows))
    with pytest.raises(InvalidInput, match=r"--time-unit.*--rate"):
        read(save(HEADER, rows))
    assert_is_truth(read(save(HEADER, rows), rate=50))


def test_a_table_without_times_needs_a_rate(truth, save, read, assert_is_truth):
    path = save("joint1,joint2,joint3", truth.positions)
    with pytest.raises(InvalidInput, match=r"no times.*--rate"):
        read(path)
    assert_is_truth(read(path, rate=50))


def test_a_table_without_a_header_takes_its_names_from_the_option(
    rows, save, read, assert_is_truth
):
    assert_is_truth(read(save("", rows)), ["joint_1", "joint_2", "joint_3"])
    assert "read as time" in read.notes
    assert_is_truth(
        read(save("", rows[:, [1, 2, 3, 0]]), joints=["a", "b", "c"], time_column="4"), "abc"
    )


@pytest.mark.parametrize(
    ("joints", "others"),
    [
        ("joint1,joint2,joint3", "joint1_vel,joint1_effort,Joint1 Torque"),
        ("q1,q2,q3", "dq1,qd2,tau3"),
        ("q1,q2,q3", "v1,ddq1,q1_dot"),
        ("actual_q_0,actual_q_1,actual_q_2", "target_q_0,actual_qd_0,actual_TCP_pose_0"),
        ("base,elbow,wrist", "x,ee_pos_y,qw"),
        ("base,elbow,wrist", "base (rad/s),elbow [Nm],frame"),
        ("base,elbow,wrist", ",Unnamed: 0,grams"),
        ("joint1,joint2,joint3", "humidity,joint1_cmd,joint1_rad_s"),
        ("joint_s,joint_l,joint_t", "seq,speed,fz"),
    ],
)
def test_other_columns_never_become_joints(joints, others, rows, save, read, assert_is_truth):
    path = save(f"{others},time,{joints}", np.column_stack([rows[:, 1:] + 0.5, rows]))
    assert_is_truth(read(path), joints.split(","))


def test_a_word_that_marks_positions_is_no_part_of_the_name(rows, save, read, assert_is_truth):
    header = "time,base.pos,elbow_position,Position wrist,base.load"
    assert_is_truth(read(save(header, rows[:, [0, 1, 2, 3, 3]])), ["base", "elbow", "wrist"])


@pytest.mark.parametrize(
    "joints",
    [
        "S,L,U,R,B,T",
        "kLeftElbow,kLeftHandIndex,kLeftHandRing,a,b,c",
        "waist,shoulder,elbow,forearm_roll,wrist_angle,wrist_rotate",
    ],
)
def test_odd_joint_names_stay_as_they_are(joints, rows, save, read):
    (demo,) = read(save(f"time,{joints}", rows[:, [0, 1, 2, 3, 1, 2, 3]]))
    assert demo.joint_names == tuple(joints.split(","))
    np.testing.assert_array_equal(demo.positions, rows[:, [1, 2, 3, 1, 2, 3]])


def series(*stems):
    return [f"{stem}_{number}" for stem in stems for number in range(6)]


def test_an_rtde_log_gives_the_actual_positions(rows, save, read):
    header = ["timestamp", *series("target_q", "actual_q", "joint_control_output")]
    header += ["joint_position_deviation_ratio"]
    values = np.column_stack([rows[:, 0], rows[:, :1] * np.arange(19) / 20])
    (demo,) = read(save(",".join(header), values))
    assert list(demo.joint_names) == series("actual_q")
    np.testing.assert_array_equal(demo.positions, values[:, 7:13])


def test_rival_series_are_listed_and_a_pattern_chooses(rows, save, read):
    header = ["time", *series("leader_joint", "follower_joint"), "follower_joint_0_vel"]
    values = np.column_stack([rows[:, 0], rows[:, :1] * np.arange(13) / 20])
    path = save(",".join(header), values)
    with pytest.raises(InvalidInput, match=r"leader_joint_\*, follower_joint_\* with --joints"):
        read(path)
    (demo,) = read(path, joints=["follower*"])
    assert list(demo.joint_names) == series("follower_joint")
    np.testing.assert_array_equal(demo.positions, values[:, 7:13])


@pytest.mark.parametrize(
    "pose",
    [
        "x,y,z,x,y,z,w",
        "x,y,z,roll,pitch,yaw,gripper",
        "px,py,pz,ox,oy,oz,ow",
        "X,Y,Z,A,B,C",
        "tx,ty,tz,qx,qy,qz,w",
        "position_0,position_1,position_2,orientation_0",
    ],
)
def test_a_pose_is_no_joints(pose, rows, save, read):
    values = rows[:, [0] + [1] * len(pose.split(","))]
    with pytest.raises(InvalidInput, match=r"no joints|not clear which"):
        read(save(f"time,{pose}", values))


@pytest.mark.parametrize("flag", ["gripper", "suction"])
def test_a_gripper_keeps_its_unit(flag, rows, save, read):
    values = np.column_stack([rows[:, 0], np.degrees(rows[:, 1:3]), rows[:, 0] < 1])
    (demo,) = read(save(f"time,a,b,{flag}", values), angle_unit="deg")
    np.testing.assert_allclose(demo.positions, np.column_stack([rows[:, 1:3], values[:, 3]]))


@pytest.mark.parametrize("pose", [[0, 0, 0], [0, -1.5, 0]])
@pytest.mark.parametrize("every", [1, 10])
def test_rows_of_a_second_publisher_at_rest_are_left_out(
    pose, every, rows, save, read, assert_is_truth
):
    others = [[time + 0.003, *pose] for time in rows[:-1:every, 0]]
    assert_is_truth(read(save(HEADER, sorted(rows.tolist() + others))))
    assert "second publisher" in read.notes


def test_an_arm_that_rests_at_zero_or_passes_it_loses_no_row(truth, save, read):
    for path in (np.maximum(0, truth.times - 1), np.round(truth.times - 1, 6)):
        (demo,) = read(save(HEADER, np.column_stack([truth.times, path, -path, 2 * path])))
        np.testing.assert_array_equal(demo.positions[:, 0], path)


def test_two_publishers_that_both_move_are_refused(rows, save, read):
    rows[::2, 1] += 1
    with pytest.raises(InvalidInput, match="two publishers disagree"):
        read(save(HEADER, rows))


def test_any_column_can_be_named_as_a_joint(rows, save, read, assert_is_truth):
    assert_is_truth(
        read(save("time,x,Y,joint3", rows), joints=["x", "y", "joint3"]), ["x", "y", "joint3"]
    )
    with pytest.raises(InvalidInput, match=r"no joint named 'knee'.*joint1, joint2"):
        read(save(HEADER, rows), joints=["knee"])


def test_degrees_are_converted_when_stated_and_refused_when_not(rows, save, read, assert_is_truth):
    rows[:, 1:] = np.degrees(rows[:, 1:])
    assert_is_truth(read(save("time,joint1 [deg],joint2_deg,joint3 (°)", rows)))
    with pytest.raises(InvalidInput, match=r"joint3 reaches 114.6.*degrees.*--angle-unit"):
        read(save(HEADER, rows))
    assert_is_truth(read(save(HEADER, rows), angle_unit="deg"))


def test_degrees_show_even_when_the_large_angles_stand_still(truth, save, read):
    rows = [(time, 90, -45, 2 * time) for time in truth.times]
    with pytest.raises(InvalidInput, match="looks like degrees"):
        read(save(HEADER, rows))


def test_a_leap_that_no_arm_can_make_is_pointed_out(rows, save, read):
    rows[40, 3] = 0
    read(save(HEADER, rows))
    assert "joint3 leaps at 0.78 s" in read.notes


def test_a_gripper_in_per_cent_is_not_mistaken_for_degrees(rows, save, read):
    rows[:, 3] = 50 * rows[:, 0]
    assert read(save("time,joint1,joint2,gripper", rows))[0].positions[-1, 2] == 100


def test_a_hole_is_refused_until_it_is_allowed_and_then_bridged(rows, save, read, truth):
    path = save(HEADER, np.delete(rows, slice(11, 40), axis=0))
    with pytest.raises(
        InvalidInput, match=r"hole.*for 0.60 s from 0.20 s on.*0.7 s with --max-gap"
    ):
        read(path)
    (demo,) = read(path, max_gap=0.7)
    np.testing.assert_allclose(demo.times, truth.times, atol=1e-9)
    np.testing.assert_allclose(demo.positions[25], truth.positions[[10, 40]].mean(axis=0))


def test_a_missing_cell_is_interpolated_and_a_missing_stretch_is_a_hole(
    rows, save, read, assert_is_truth
):
    rows[30, 2] = np.nan
    assert_is_truth(read(save(HEADER, rows)), atol=2e-3)
    assert "interpolated" in read.notes
    rows[10:40, 2] = np.nan
    with pytest.raises(InvalidInput, match=r"hole: no samples of joint2"):
        read(save(HEADER, rows))


def test_a_joint_whose_column_ends_early_is_a_hole(rows, save, read):
    rows[30:, 2] = np.nan
    with pytest.raises(InvalidInput, match=r"hole: no samples of joint2"):
        read(save(HEADER, rows))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace("1.800000,-1.2", "1.8O0000,-1.2"), "Line 52: '1.8O0000' is not"),
        (lambda text: text.replace("1.800000,-1.2", "1,800000,-1.2"), "Line 52 has 5 cells"),
        (lambda text: text.replace("1.800000,-1.2", "-1.2"), "Line 52 has 3 cells"),
        (lambda text: german(text).replace("1,800000;", "1.800;"), "Line 52: '1.800' could hold"),
        (lambda text: text.replace(".", ","), "Line 2 has 8 cells"),
        (lambda text: re.sub(r"-([\d.]+)", r"(\1)", text), "Line 2: .* is not a number"),
        (lambda text: text.replace("\n1.000000", "\n#DIV/0!"), "Line 52: '#DIV/0!' is not"),
        (lambda text: text.replace("joint3", "joint2"), "2 columns are named 'joint2'"),
        (lambda text: f"{text}\n{text}", "Time jumps back from 2 to 0"),
        (lambda text: HEADER, "no table of numbers"),
        (lambda text: "", "no table of numbers"),
        (lambda text: "\n".join(text.split("\n")[:2]), "fewer than two samples"),
    ],
)
def test_damage_is_refused_with_its_place(damage, message, text, save, read):
    with pytest.raises(InvalidInput, match=f"pour.csv: .*{message}"):
        read(save(damage(text)))


def test_a_column_of_takes_gives_several_demonstrations(rows, save, read, assert_is_truth):
    demos = read(save(f"demo,{HEADER}", [(take, *row) for take in "ab" for row in rows]))
    assert [demo.name for demo in demos] == ["pour_a", "pour_b"]
    assert_is_truth(demos[1:])


def test_a_row_for_each_joint_and_time_is_pivoted(truth, save, read, assert_is_truth):
    pairs = zip(truth.times, truth.positions, strict=True)
    long = [
        (t, joint, value, 9) for t, q in pairs for joint, value in zip(truth.joints, q, strict=True)
    ]
    assert_is_truth(read(save("time,joint,position,velocity", long)))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.integers(0, 400), st.integers(0, 60), st.text(',;\t\n"#-.e 0n(', max_size=4))
    )
)
def test_no_edit_of_a_table_ends_in_a_traceback(text, save, read, edits):
    text = text[:400]
    for start, length, insertion in edits:
        text = text[:start] + insertion + text[start + length :]
    try:
        (demo,) = read(save(text))
    except PrimosError:
        return
    assert (np.diff(demo.times) > 0).all()
