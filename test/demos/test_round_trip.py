"""Whatever is exported loads back, whatever its names."""

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from primos_ros.demos import Demonstration, Trajectory
from primos_ros.demos.export import FORMATS, LEROBOT_FORMATS, write_demonstrations, write_trajectory

TELLING = ["time", "t", "S", "T", "x", "w", "j2", "j1", "J1", "j1_velocity", "wrist_angle", "1.5"]
TELLING += [
    "q (deg)",
    "demo",
    "id",
    "position",
    "name",
    "Grams",
    "context.a",
    "'a",
    "=a",
    " a",
    "a;b",
]
LETTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
NAMES = st.sampled_from(TELLING) | st.text(LETTERS, min_size=1, max_size=6)
JOINTS = st.lists(NAMES, min_size=1, max_size=7, unique=True)
LABELS = st.dictionaries(NAMES.filter(str.strip), st.floats(-1e9, 1e9), max_size=3)
QUICK = settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


def movement(joints):
    return np.arange(6) / 20, np.random.default_rng(0).normal(0, 9, (6, len(joints)))


@pytest.mark.parametrize("kind", [*FORMATS, *LEROBOT_FORMATS])
def test_demonstrations_load_back(kind, tmp_path_factory, read):
    if kind in LEROBOT_FORMATS:
        pytest.importorskip("pyarrow")

    @settings(QUICK, max_examples=100 if kind == "csv" else 8)
    @given(JOINTS, LABELS, LABELS)
    @example(list("SLURBT"), {"Grams": 1.234}, {"id": 2})
    @example(["a\rb", "c\nd", '"'], {"a\rb": 1}, {"a\rb": 2})
    def check(joints, outcomes, context):
        folder, (times, positions) = tmp_path_factory.mktemp("export"), movement(joints)
        demo = Demonstration(times, positions, joints, outcomes, "a; b", context)
        write_demonstrations([demo], folder, kind)
        (back,) = read(folder)
        assert (back.name, list(back.joint_names)) == ("a; b", joints)
        assert (back.outcomes, back.context) == (outcomes, context)
        np.testing.assert_array_equal(back.positions, positions)
        np.testing.assert_allclose(back.times, times, atol=1e-9)

    check()


@settings(QUICK, max_examples=50)
@given(JOINTS)
def test_a_decoded_movement_loads_back(tmp_path, read, joints):
    times, positions = movement(joints)
    write_trajectory(
        Trajectory(times, positions, -positions, -positions, joints), tmp_path / "m.csv"
    )
    (back,) = read(tmp_path / "m.csv")
    assert list(back.joint_names) == joints
    np.testing.assert_array_equal(back.positions, positions)


def test_a_demonstration_named_like_the_table_of_outcomes_is_not_lost(truth, tmp_path, read):
    demo = Demonstration(truth.times, truth.positions, truth.joints, {"grams": 5}, "outcomes")
    write_demonstrations([demo], tmp_path)
    assert [each.outcomes for each in read(tmp_path)] == [{"grams": 5}]
