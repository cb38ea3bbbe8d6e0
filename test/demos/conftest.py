"""A small movement that every kind of file is made from."""

import warnings
from types import SimpleNamespace

import numpy as np
import pytest

from primos_ros.demos import ReadingNote, load_demonstrations


@pytest.fixture
def truth():
    times = np.arange(101) * 0.02
    positions = np.round(np.sin(np.pi * times[:, None] / 2) ** 2 * [0.8, -1.2, 0.4] + [1, 0, -2], 6)
    return SimpleNamespace(times=times, positions=positions, joints=("joint1", "joint2", "joint3"))


@pytest.fixture
def read():
    """`load_demonstrations`, whose notes are then in `read.notes`."""

    def read(*arguments, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("error")
            warnings.simplefilter("always", ReadingNote)
            demos = load_demonstrations(*arguments, **options)
        read.notes = " ".join(str(each.message) for each in caught)
        return demos

    return read


@pytest.fixture
def assert_is_truth(truth):
    def check(demos, joints=truth.joints, atol=1e-6):
        (demo,) = demos
        assert demo.joint_names == tuple(joints)
        np.testing.assert_allclose(demo.times, truth.times, atol=1e-6)
        np.testing.assert_allclose(demo.positions, truth.positions, atol=atol)

    return check


@pytest.fixture
def save(tmp_path):
    """Write a header and rows, or a text, and return the path."""

    def save(header, rows=None, name="pour.csv"):
        lines = [header] * bool(header)
        lines += [",".join(map(str, row)) for row in (() if rows is None else rows)]
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes("\n".join([*lines, ""]).encode())
        return tmp_path / name

    return save
