"""HDF5, MATLAB, Parquet, JSON and Excel, each written by its own library."""

import json

import numpy as np
import pytest
import scipy.io

from primos_ros.errors import InvalidInput

h5py = pytest.importorskip("h5py")
openpyxl = pytest.importorskip("openpyxl")
pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

UNNAMED = ["joint_1", "joint_2", "joint_3"]


def hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def lists(arrays):
    return {name: np.asarray(values).tolist() for name, values in arrays.items()}


def rows_of(arrays):
    return [
        dict(zip(arrays, row, strict=True)) for row in zip(*lists(arrays).values(), strict=True)
    ]


def workbook(path, sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


WRITERS = {
    "a.h5": hdf5,
    "a.mat": scipy.io.savemat,
    "struct.mat": lambda path, arrays: scipy.io.savemat(path, {"log": arrays}),
    "a.parquet": lambda path, arrays: parquet.write_table(pyarrow.table(lists(arrays)), path),
    "a.json": lambda path, arrays: path.write_text(json.dumps(lists(arrays))),
    "rows.json": lambda path, arrays: path.write_text(json.dumps(rows_of(arrays))),
    "a.jsonl": lambda path, arrays: path.write_text("\n".join(map(json.dumps, rows_of(arrays)))),
    "a.npz": lambda path, arrays: np.savez(path, **arrays),
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def write(**arrays):
        WRITERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return write


def test_an_array_of_joints_is_told_from_the_others(write, truth, read, assert_is_truth):
    other = truth.positions + 1
    path = write(
        time_ms=truth.times * 1e3,
        ee_pos=other,
        joint_positions=truth.positions,
        qvel=other,
        action=other,
    )
    assert_is_truth(read(path), UNNAMED)
    assert_is_truth(read(path, joints=truth.joints))


def test_columns_follow_the_rules_of_tables(write, truth, read, assert_is_truth):
    columns = {f"joint{n}_deg": np.degrees(truth.positions[:, n - 1]) for n in (3, 1, 2)}
    assert_is_truth(read(write(joint1_vel=truth.times, t=truth.times, **columns)))


def test_rival_arrays_are_listed_and_can_be_named(write, truth, read, assert_is_truth):
    path = write(time=truth.times, raw=truth.positions + 1, smooth=truth.positions)
    with pytest.raises(
        InvalidInput, match=r"--arrays.*smooth \(101, 3\)|smooth \(101, 3\).*--arrays"
    ):
        read(path)
    assert_is_truth(read(path, arrays=["smooth"]), UNNAMED)
    assert_is_truth(read(path, joints=["smooth"]), UNNAMED)
    assert read(path, arrays=["smooth", "raw"])[0].positions.shape == (101, 6)


def test_a_column_of_episodes_separates_takes(write, truth, read, assert_is_truth):
    twice = {
        "q": np.vstack([truth.positions + 1, truth.positions]),
        "timestamp": np.tile(truth.times, 2),
    }
    first, second = read(write(episode_index=np.repeat([4, 7], 101), **twice))
    assert (first.name[-2:], second.name[-2:]) == ("_4", "_7")
    assert_is_truth([second], UNNAMED)


def test_degrees_holes_and_poses_are_refused_here_too(write, truth, read):
    with pytest.raises(InvalidInput, match="looks like degrees"):
        read(write(time=truth.times, q=np.degrees(truth.positions)))
    with pytest.raises(InvalidInput, match="hole"):
        read(write(time=truth.times + (truth.times > 0.5), q=truth.positions))
    turn = np.column_stack(
        [truth.positions, 0 * truth.positions[:, :2], np.sin(truth.times), np.cos(truth.times)]
    )
    with pytest.raises(InvalidInput, match="quaternion"):
        read(write(time=truth.times, positions=turn))


def test_a_cut_file_is_refused_by_name(write, truth, read):
    path = write(time=truth.times, q=truth.positions)
    path.write_bytes(path.read_bytes()[:-99])
    with pytest.raises(InvalidInput, match=f"{path.name}: .*damaged"):
        read(path)


def test_aloha_is_read_without_its_images(truth, tmp_path, read):
    qpos = np.tile(truth.positions, 5)[:, :14]
    qpos[:, [6, 13]] = truth.times[:, None] / 2
    images = np.zeros((101, 4, 4, 3), np.uint8)
    arrays = {"observations/qpos": qpos, "observations/qvel": -qpos, "action": qpos + 1}
    hdf5(tmp_path / "episode_0.hdf5", arrays | {"observations/images/top": images})
    (demo,) = read(tmp_path)
    assert demo.joint_names[4::9] == ("left_wrist_angle", "right_gripper")
    np.testing.assert_array_equal(demo.positions, qpos)
    assert (demo.duration, "50 Hz" in read.notes) == (2, True)
    assert read(tmp_path, rate=25)[0].duration == 4


def test_robomimic_gives_each_demo_with_its_gripper_at_the_stated_rate(truth, tmp_path, read):
    observed = {"joint_pos": truth.positions, "joint_pos_cos": np.cos(truth.positions)}
    observed |= {"gripper_qpos": truth.positions[:, :2] / 50, "eef_pos": -truth.positions}
    groups = [f"data/demo_{n}/{kind}" for n in (10, 2) for kind in ("obs", "next_obs")]
    hdf5(
        tmp_path / "lift.hdf5",
        {f"{g}/robot0_{k}": v + ("next" in g) for g in groups for k, v in observed.items()},
    )
    with h5py.File(tmp_path / "lift.hdf5", "a") as file:
        file["data"].attrs["env_args"] = json.dumps({"env_kwargs": {"control_freq": 10}})
    demos = read(tmp_path / "lift.hdf5")
    assert [(demo.name, demo.duration) for demo in demos] == [
        ("lift_demo_2", 10),
        ("lift_demo_10", 10),
    ]
    assert demos[0].joint_names == (*UNNAMED, "robot0_gripper_1", "robot0_gripper_2")
    np.testing.assert_array_equal(demos[0].positions[:, :3], truth.positions)
    other = read(tmp_path / "lift.hdf5", arrays=["data/*/obs/robot0_eef_pos"])
    np.testing.assert_array_equal(other[1].positions, -truth.positions)


def test_attributes_give_names_unit_and_rate(truth, tmp_path, read, assert_is_truth):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["arm/state/q"] = np.degrees(truth.positions)
        file["arm/state/q"].attrs.update(joint_names=list(truth.joints), units="degrees")
        file.attrs["fps"] = 50
    assert_is_truth(read(tmp_path / "a.h5"))


def test_matlab_cells_are_takes_with_a_sample_in_each_column(
    truth, tmp_path, read, assert_is_truth
):
    cells = np.empty(2, dtype=object)
    cells[:] = [{"t": truth.times[:n], "q": truth.positions[:n].T} for n in (50, 101)]
    names = np.array(truth.joints, dtype=object)
    scipy.io.savemat(tmp_path / "a.mat", {"demos": cells, "joint_names": names})
    first, second = read(tmp_path / "a.mat")
    assert len(first.times) == 50
    assert_is_truth([second])


def test_matlab_7_3_is_read(truth, tmp_path, read, assert_is_truth):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.update({"t": truth.times[None], "q": truth.positions.T})
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert_is_truth(read(tmp_path / "a.mat"), UNNAMED)


def test_json_as_ros_and_pandas_write_it(truth, save, read, assert_is_truth):
    times, poses, joints = truth.times.tolist(), truth.positions.tolist(), list(truth.joints)
    stamps = [{"sec": int(t), "nanosec": round(t % 1 * 1e9)} for t in times]
    pairs = list(zip(stamps, poses, strict=True))
    order = [1 - 2 * (n % 2) for n in range(101)]
    table = np.column_stack([times, poses])
    for content in (
        {
            "joint_names": joints,
            "points": [{"positions": q, "time_from_start": t} for t, q in pairs],
        },
        [
            {"header": {"stamp": t}, "name": joints[::n], "position": q[::n]}
            for (t, q), n in zip(pairs, order, strict=True)
        ],
        [
            {"t": t, "joints": dict(zip(joints, q, strict=True))}
            for t, q in zip(times, poses, strict=True)
        ],
        {"columns": ["time", *joints], "index": list(range(101)), "data": table.tolist()},
        {
            name: dict(enumerate(values))
            for name, values in zip(["time", *joints], table.T.tolist(), strict=True)
        },
        [
            {"time": t, "joint": j, "position": v}
            for t, q in zip(times, poses, strict=True)
            for j, v in zip(joints, q, strict=True)
        ],
        {"episodes": [{"time": times, "q": poses, "names": joints}]},
    ):
        assert_is_truth(read(save(json.dumps(content), name="a.json")))


@pytest.mark.parametrize("spoilt", [[0.1, 0.2], [0.1, "oops", 0.3], None])
def test_a_spoilt_row_of_json_is_refused(spoilt, truth, save, read):
    poses = truth.positions.tolist()
    poses[7] = spoilt
    with pytest.raises(InvalidInput, match="q holds text, or rows of different lengths"):
        read(save(json.dumps({"t": truth.times.tolist(), "q": poses}), name="a.json"))


def test_a_missing_value_in_json_does_not_make_its_column_text(truth, save, read):
    columns = {"t": truth.times.tolist(), "a": ["n/a", *[1.5] * 100], "b": [None, *["2"] * 100]}
    (demo,) = read(save(json.dumps(columns | {"c": [3] * 101}), name="a.json"))
    assert demo.positions[-1].tolist() == [1.5, 2, 3]


def test_a_joint_that_slows_down_is_no_clock(truth, save, read):
    poses = np.column_stack([np.sin(truth.times / 3), truth.positions]).tolist()
    with pytest.raises(InvalidInput, match="no times"):
        read(save(json.dumps(poses), name="a.json"))


def test_a_joint_that_rises_evenly_is_no_clock_when_the_rate_is_given(truth, save, read):
    poses = np.column_stack([truth.times / 3, truth.positions])
    (demo,) = read(save(json.dumps(poses.tolist()), name="a.json"), rate=50)
    np.testing.assert_array_equal(demo.positions, poses)


def test_each_sheet_of_a_workbook_is_a_take_and_outcomes_may_be_one(
    truth, tmp_path, read, assert_is_truth
):
    rows = [
        ["Pours, May"],
        [],
        ["Time (s)", *truth.joints],
        *np.column_stack([truth.times, truth.positions]).tolist(),
    ]
    workbook(
        tmp_path / "pours.xlsx",
        {"Notes": [["Taught on Monday"]], "a": rows, "b": rows, "Torques": rows},
    )
    workbook(
        tmp_path / "outcomes.xlsx", {"a": [["demo", "grams"], ["pours_a", 1.234], ["pours_b", 6]]}
    )
    demos = read(tmp_path)
    assert [(d.name, d.outcomes["grams"]) for d in demos] == [("pours_a", 1.234), ("pours_b", 6)]
    assert_is_truth(demos[:1])
    assert "Torques" in read.notes
