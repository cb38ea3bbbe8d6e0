"""LeRobot data sets."""

import json

import numpy as np
import pytest

from primos_ros.demos import Demonstration
from primos_ros.demos.export import LEROBOT_FORMATS, write_demonstrations
from primos_ros.errors import AlreadyExists, InvalidInput

pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

MOTORS = ["shoulder_pan.pos", "elbow_flex.pos", "wrist_roll.pos", "gripper.pos"]
JOINTS = [name.removesuffix(".pos") for name in MOTORS]


@pytest.fixture
def data_set(tmp_path, truth):
    def write(angles, version="v3.0", names=MOTORS):
        state = np.column_stack([angles, 40 * truth.times])
        episodes = [
            pyarrow.table(
                {
                    "action": (state + 1).tolist(),
                    "observation.state": state.tolist(),
                    "timestamp": truth.times.astype(np.float32),
                    "episode_index": [number] * len(state),
                }
            )
            for number in range(2)
        ]
        for folder in ("meta", "data/chunk-000"):
            (tmp_path / "set" / folder).mkdir(parents=True, exist_ok=True)
        files = [pyarrow.concat_tables(episodes)] if version == "v3.0" else episodes
        for number, table in enumerate(files):
            parquet.write_table(table, tmp_path / f"set/data/chunk-000/file-{number:03d}.parquet")
        features = {key: {"names": names} for key in ("action", "observation.state")}
        info = {"codebase_version": version, "fps": 50, "total_episodes": 2, "features": features}
        (tmp_path / "set/meta/info.json").write_text(json.dumps(info))
        return tmp_path / "set"

    return write


@pytest.mark.parametrize(
    ("version", "names"), [("v3.0", MOTORS), ("v2.1", [MOTORS]), ("v2.0", {"motors": MOTORS})]
)
def test_each_episode_is_a_demonstration(version, names, data_set, truth, read, assert_is_truth):
    folder = data_set(truth.positions, version, names)
    demos = read(folder)
    assert [demo.name for demo in demos] == ["set_episode_000", "set_episode_001"]
    assert demos[1].positions[-1, 3] == 80
    assert_is_truth([demos[1].with_joints(JOINTS[:3])], JOINTS[:3])
    assert read(folder / "data/chunk-000/file-000.parquet")[0].joint_names == tuple(JOINTS)


def test_degrees_and_shares_of_a_range_are_settled_by_the_user(data_set, truth, read):
    folder = data_set(40 * truth.positions)
    with pytest.raises(InvalidInput, match=r"--angle-unit.*-100 to 100.*--ranges"):
        read(folder)
    in_degrees = read(folder, angle_unit="deg")[0].positions
    np.testing.assert_allclose(in_degrees[:, :3], np.radians(40 * truth.positions))
    shares = read(folder, ranges=dict.fromkeys(JOINTS[:3], (-1.5, 3.5)))[0].positions
    np.testing.assert_allclose(shares[:, :3], truth.positions + 1)
    assert in_degrees[-1, 3] == shares[-1, 3] == 80


def test_scaled_values_and_a_cartesian_state_are_refused(data_set, truth, read):
    scaled = (truth.positions - truth.positions.min(0)) / np.ptp(truth.positions, axis=0)
    with pytest.raises(InvalidInput, match="normalised"):
        read(data_set(2 * scaled - 1))
    with pytest.raises(InvalidInput, match="no joints"):
        read(data_set(truth.positions, names=["x", "y", "z", "gripper"]))


@pytest.mark.parametrize("kind", LEROBOT_FORMATS)
def test_an_export_is_on_lerobots_grid_and_replaces_nothing(kind, truth, tmp_path, read):
    times = truth.times + np.r_[0, np.random.default_rng(0).uniform(0, 0.005, 99), 0]
    demo = Demonstration(times, times[:, None] * [1, -1], ["a", "b"])
    write_demonstrations([demo, demo], tmp_path, kind)
    info = json.loads((tmp_path / "meta/info.json").read_text())
    assert (info["fps"], info["total_frames"]) == (50, 202)
    rows = parquet.read_table(tmp_path / "data/chunk-000").to_pydict()
    assert rows["index"] == list(range(202))
    np.testing.assert_allclose(
        np.array(rows["observation.state"])[:, 0], rows["timestamp"], atol=1e-6
    )
    assert rows["action"][:100] == rows["observation.state"][1:101]
    assert len(read(tmp_path)) == 2
    with pytest.raises(AlreadyExists, match="never replaced"):
        write_demonstrations([demo], tmp_path, kind, overwrite=True)
