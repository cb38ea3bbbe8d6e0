"""NumPy files and motion capture."""

import numpy as np
import pytest

from primos_ros.errors import InvalidInput


def test_named_arrays_are_read_and_velocities_are_not(truth, tmp_path, read, assert_is_truth):
    path = tmp_path / "pour.npz"
    for positions in (truth.positions, truth.positions.T):
        np.savez(path, time_ms=truth.times * 1e3, q=positions, qd=positions, names=truth.joints)
        assert_is_truth(read(path))


def test_a_bare_array_needs_times_or_a_rate(truth, tmp_path, read, assert_is_truth):
    path = tmp_path / "pour.npy"
    np.save(path, np.column_stack([truth.times, truth.positions]))
    assert_is_truth(read(path, joints=truth.joints))
    np.save(path, truth.positions)
    with pytest.raises(InvalidInput, match="--rate"):
        read(path)
    assert_is_truth(read(path, rate=50, joints=truth.joints))
    np.save(path, truth.positions.T)
    with pytest.raises(InvalidInput, match="Transpose"):
        read(path, rate=50)


def test_several_takes_in_one_file_are_several_demonstrations(
    truth, tmp_path, read, assert_is_truth
):
    takes = [truth.positions + 1, truth.positions]
    np.savez(tmp_path / "a.npz", trial_1=takes[0], trial_2=takes[1], channels=truth.joints)
    np.savez(tmp_path / "b.npz", positions=takes, times=[truth.times] * 2, joint_names=truth.joints)
    demos = read(tmp_path, rate=50)
    assert [demo.name for demo in demos] == ["a_trial_1", "a_trial_2", "b_00", "b_01"]
    assert_is_truth(demos[1:2])
    assert_is_truth(demos[3:])


def test_pickled_objects_are_never_loaded(tmp_path, read):
    np.save(tmp_path / "pour.npy", np.array([{}], dtype=object))
    with pytest.raises(InvalidInput, match="pickled"):
        read(tmp_path / "pour.npy")


def test_motion_capture_comes_back_in_radians_and_metres(save, read):
    frames = [f"{n}\nroot 0 18 {n} 0 0 90\nrfemur {10 * n} 0 0\nrtibia -45" for n in (1, 2, 3)]
    (demo,) = read(save("\n".join(["#!OML:ASF", ":DEGREES", *frames]), name="walk.amc"))
    first = dict(zip(demo.joint_names, demo.positions[0], strict=True))
    assert len(first) == 10
    assert demo.duration == pytest.approx(2 / 120)
    assert first["root1"] == pytest.approx(1.016)
    assert [first["root5"], first["rtibia0"]] == pytest.approx([np.pi / 2, -np.pi / 4])
    assert "120 Hz" in read.notes
