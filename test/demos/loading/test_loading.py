"""Folders, outcomes, and the options that reshape recordings."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput, NotFound

HEADER = "time,joint1,joint2,joint3"


@pytest.fixture
def folder(truth, save):
    rows = np.column_stack([truth.times, truth.positions])
    save(HEADER, rows, "pours/pour_10.csv")
    return save(HEADER, rows, "pours/pour_9.csv").parent


def test_a_folder_is_read_in_natural_order_with_one_order_of_joints(truth, save, read):
    save("time,base,Elbow,wrist", np.column_stack([truth.times, truth.positions]), "p/a9.csv")
    save(
        "WRIST,ELBOW,BASE,TIME",
        np.column_stack([truth.positions[:, ::-1], truth.times]),
        "p/a10.csv",
    )
    save("Taught on Monday.", name="p/notes.txt")
    first, second = read(save("junk", name="p/.hidden.csv").parent)
    assert (first.name, second.name) == ("a9", "a10")
    assert second.joint_names == ("base", "Elbow", "wrist")
    np.testing.assert_array_equal(first.positions, second.positions)
    assert "notes.txt" in read.notes


def test_a_damaged_recording_in_a_folder_is_not_passed_over(folder, save, read):
    save("", name="pours/pour_11.csv")
    with pytest.raises(InvalidInput, match=r"pour_11\.csv"):
        read(folder)


def test_nothing_to_read_is_refused(tmp_path, read):
    with pytest.raises(NotFound, match="holds no recordings"):
        read(tmp_path)
    with pytest.raises(NotFound, match="no such file"):
        read(tmp_path / "absent")


def test_equal_names_are_told_apart_and_a_file_is_not_read_twice(folder, save, read):
    other = save((folder / "pour_9.csv").read_text(), name="more/pour_9.csv")
    assert [demo.name for demo in read([folder, other])] == [
        "pours/pour_9",
        "pour_10",
        "more/pour_9",
    ]
    with pytest.raises(InvalidInput, match="the same demonstration"):
        read([folder, folder / "pour_9.csv"])


@pytest.mark.parametrize(
    "table",
    [
        "demo,grams\npour_9,54.5\npour_10,6",
        "\ufeffPours, May 2024\r\n\r\nGrams;Demo\r\n6,0;POUR_10\r\n;\r\n54,5;pour_9\r\n60,5;Total",
        "file\tgrams (g)\tnotes\npours/pour_9.csv\t54.5\tspilt 2\nC:\\x\\pour_10.bag\t6\t",
        "#,demo,grams\n1,pour_9,54.5 g\n2,pour_10,6g\n3,pour_11,70 g\n4,pour_9,54.5",
        "take,grams\n09,54.5\n10,6",
        'demo,notes,grams\npour_9,"first line\nsecond line",54.5\npour_10,,6',
    ],
)
def test_outcomes_are_read_as_people_save_them(table, folder, save, read):
    demos = read(folder, outcomes=save(table, name="weights.csv"))
    assert [demo.outcomes for demo in demos] == [{"grams": 54.5}, {"grams": 6}]


@pytest.mark.parametrize("name", ["pours/outcomes.csv", "pours-outcomes.csv"])
def test_a_folders_own_outcomes_are_found_and_a_missing_one_is_not_zero(name, folder, save, read):
    save("demo,grams\npour_9,\npour_10,6", name=name)
    assert [demo.outcomes for demo in read(folder)] == [{}, {"grams": 6}]
    assert read([*sorted(folder.glob("pour_*")), folder.parent / name])[0].outcomes == {"grams": 6}
    assert "pour_9: The table gives no outcomes" in read.notes


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("demo,grams\npour_9,lots\npour_10,6", "Line 2: 'lots' is not a number"),
        ("demo,grams\npour_9,54,5\npour_10,6", "Line 2 has 3 cells"),
        ("demo;grams\npour_9;1,234\npour_10;6", "Line 2: '1,234' could hold"),
        ("demo,grams\npour_9,54\npour_9,6", "Line 3 gives pour_9 other outcomes"),
        ("demo,grams\n1,54\n2,6", "No row names one of the demonstrations"),
        ("pour_9,54\npour_10,6", "needs a header"),
        ("demo,grams\npour_9,inf\npour_10,6", "Line 2: .*finite"),
    ],
)
def test_a_doubtful_outcomes_table_is_refused(table, message, folder, save, read):
    with pytest.raises(InvalidInput, match=f"weights.csv: .*{message}"):
        read(folder, outcomes=save(table, name="weights.csv"))


def test_columns_of_the_outcomes_table_can_be_context(folder, save, read):
    table = save("demo,grams,Height,context.bowl_x\npour_9,54,0.3,1\npour_10,6,,2", name="w.csv")
    assert [(d.outcomes, d.context) for d in read(folder, outcomes=table, context=["height"])] == [
        ({"grams": 54}, {"height": 0.3, "bowl_x": 1}),
        ({"grams": 6}, {"bowl_x": 2}),
    ]
    with pytest.raises(NotFound, match=r"'width'.*grams, height"):
        read(folder, outcomes=table, context=["width"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("learning/checkpoint_v1.json", "a learning checkpoint"),
        ("demos/rollouts_v1.jsonl", "a rollout log"),
        ("demos/store/version_1/journals/interrupted.journal", "journal"),
        ("demos/store/version_1/datasets/pours/demo_0001.labels.json", "labels"),
    ],
)
def test_our_other_files_are_refused_for_what_they_are(source, message, read):
    with pytest.raises(InvalidInput, match=f": It .*{message}"):
        read(Path(__file__).parents[2] / source)


@pytest.mark.parametrize("name", ["pour.pkl", "pour.npy", "pour.dat"])
def test_a_pickle_is_refused_by_name(name, tmp_path, read):
    (tmp_path / name).write_bytes(pickle.dumps([1.0, 2.0]))
    with pytest.raises(InvalidInput, match="It is a pickle"):
        read(tmp_path / name)


def test_settings_and_copies_beside_the_recordings_are_passed_over(folder, save, read):
    save('{"camera": [[1, 0], [0, 1]], "q": [[0, 1], [1, 0]]}', name="pours/calibration.json")
    save("junk", name="pours/pour_9.mat")
    assert [demo.name for demo in read(folder)] == ["pour_9", "pour_10"]
    assert "calibration.json" in read.notes


def test_joints_that_never_move_can_be_left_out(truth, save, read, assert_is_truth):
    path = save(
        f"{HEADER},finger", np.column_stack([truth.times, truth.positions, truth.times / 1e3])
    )
    assert "finger" in read(path)[0].joint_names
    assert_is_truth(read(path, drop_still=True))


def test_an_endless_joint_is_unwrapped_onto_one_turn_in_all_demonstrations(truth, save, read):
    for name, start in (("a", 3.0), ("b", 3.2)):
        wrapped = np.angle(np.exp(1j * (start + truth.times)))
        path = save("time,wrist", np.column_stack([truth.times, wrapped]), f"p/{name}.csv")
    first, second = read(path.parent)
    np.testing.assert_allclose(first.positions[:, 0], 3.0 + truth.times)
    np.testing.assert_allclose(second.positions[:, 0], 3.2 + truth.times)
    assert read(path.parent, unwrap=False)[0].positions.max() <= np.pi


def test_a_long_recording_is_cut_at_its_rests_but_not_at_a_pause_in_mid_pour(save, read):
    knots = np.cumsum([0] + [2, 1, 3, 1] * 3 + [2])
    tilts = [0, 0, 1.5, 1.5, 0, 0, 1.2, 1.2, 0.1, 0.1, 1.8, 1.8, 0, 0]
    times = np.arange(0, knots[-1], 0.01)
    takes = read(
        save("time,wrist", np.column_stack([times, np.interp(times, knots, tilts)])), split=True
    )
    assert [take.name for take in takes] == ["pour_01", "pour_02", "pour_03"]
    assert [take.positions.max() for take in takes] == [1.5, 1.2, 1.8]
    assert [take.positions[[0, -1], 0].tolist() for take in takes] == [[0, 0], [0, 0.1], [0.1, 0]]


def test_a_demonstration_copies_its_arrays_and_protects_them(truth):
    demo = Demonstration(truth.times, truth.positions, truth.joints, {"grams": 5, "spilt": np.nan})
    truth.positions[:] = 0
    assert demo.positions.any()
    assert demo.outcomes == {"grams": 5}
    with pytest.raises(ValueError, match="read-only"):
        demo.positions[0] = 0


@pytest.mark.parametrize(
    ("times", "positions", "joints", "message"),
    [
        ([0, 1], [[0, 0], [0, np.nan]], "ab", "b is not finite at sample 1"),
        ([0, 2, 1], [[0], [0], [0]], "a", "backwards at sample 2"),
        ([1, 1], [[0], [0]], "a", "the same time"),
        ([0, 1], [[0], [0]], "ab", r"shape \(2, 2\), not \(2, 1\)"),
        ([0, 1], [[0, 0], [0, 0]], "aa", "'a' is named 2 times"),
        ([0], [[0]], "a", "at least two samples"),
    ],
)
def test_an_unusable_demonstration_is_refused_by_name(times, positions, joints, message):
    with pytest.raises(InvalidInput, match=f"'third'.*{message}"):
        Demonstration(times, positions, joints, name="third")
