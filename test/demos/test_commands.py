"""`primos info`, `export` and `datasets`, and writing a decoded movement."""

import json

import pytest

from primos_ros.cli.main import main
from primos_ros.demos import Demonstration, Trajectory
from primos_ros.demos.export import FORMATS, write_demonstrations, write_trajectory
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import InvalidInput


@pytest.fixture
def primos(capsys):
    """The command's JSON, or its refusal."""

    def run(*words):
        status = main([*map(str, words), "--json"])
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out)

    return run


@pytest.fixture
def store(tmp_path, truth):
    store = Store(tmp_path / "data")
    for scale in (1, 1.1, 1.3):
        demo = Demonstration(truth.times, scale * truth.positions, truth.joints, {"grams": scale})
        store.add("pours", demo)
    return store


@pytest.mark.parametrize("kind", FORMATS)
def test_an_exported_data_set_loads_back(kind, store, tmp_path, primos, read, assert_is_truth):
    primos("export", store.dataset_dir("pours"), "-o", tmp_path / "out", "--format", kind)
    demos = read(tmp_path / "out")
    assert [demo.outcomes["grams"] for demo in demos] == [1, 1.1, 1.3]
    assert_is_truth(demos[:1], atol=0)


def test_export_replaces_nothing_unasked(store, tmp_path, primos):
    words = ("export", store.dataset_dir("pours"), "-o", tmp_path / "out")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/demo_0003.csv").write_text("mine")
    assert "--overwrite" in primos(*words)
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]
    assert primos(*words, "--overwrite")["demonstrations"] == 3


@pytest.mark.parametrize("suffix", FORMATS.values())
def test_a_decoded_movement_loads_back(suffix, truth, tmp_path, read, assert_is_truth):
    other = truth.positions + 1
    trajectory = Trajectory(truth.times, truth.positions, other, other, truth.joints)
    write_trajectory(trajectory, tmp_path / f"move{suffix}")
    assert_is_truth(read(tmp_path / f"move{suffix}"), atol=0)
    with pytest.raises(InvalidInput, match=r"end the name in \.csv"):
        write_trajectory(trajectory, tmp_path / "move.xlsx")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_decoded_movement_neither_replaces_a_recording_nor_becomes_one(
    kind, truth, tmp_path, read
):
    demo = Demonstration(truth.times, truth.positions, truth.joints, name="pour")
    (recording,) = write_demonstrations([demo], tmp_path, kind)
    movement = Trajectory(truth.times, *[truth.positions] * 3, truth.joints)
    with pytest.raises(InvalidInput, match=r"is no movement that|is a folder"):
        write_trajectory(movement, recording)
    for _ in range(2 if FORMATS[kind] else 1):
        write_trajectory(movement, tmp_path / f"move{FORMATS[kind]}")
    for given in (tmp_path, sorted(tmp_path.iterdir())):
        assert [demo.name for demo in read(given)] == ["pour"]
        assert "decoded movement" in read.notes


def test_names_stay_text_in_a_spreadsheet(truth, tmp_path, read):
    demo = Demonstration(truth.times, truth.positions, ["=a", "+b", "c,d"], {"@g": -1}, "=run")
    movement, outcomes = write_demonstrations([demo], tmp_path)
    assert movement.read_text().startswith("time,'=a,'+b,\"c,d\"")
    assert outcomes.read_text() == "demo,'@g\n'=run,-1.0\n"
    (back,) = read(tmp_path)
    assert (back.joint_names, back.outcomes) == (demo.joint_names, demo.outcomes)


def test_info_tells_demonstrations_from_a_model(store, tmp_path, primos, truth):
    info = primos("info", store.dataset_dir("pours"), "--joints", "joint3,joint1")
    assert info["joint_names"] == ["joint3", "joint1"]
    assert info["ranges"]["joint1"] == pytest.approx([1, 1.8 * 1.3])
    assert [(d["samples"], d["duration"]) for d in info["demonstrations"]] == [(101, 2.0)] * 3
    fitted = primos("fit", store.dataset_dir("pours"), "-o", tmp_path / "m.npz")
    assert primos("info", tmp_path / "m.npz")["id"] == fitted["id"]
    assert "is a model" in primos("fit", tmp_path / "m.npz", "-o", tmp_path / "n.npz")


def test_datasets_lists_relabels_and_excludes(store, primos):
    def datasets(*words):
        return primos("datasets", *words, "--data-dir", store.data_dir)

    assert datasets()["datasets"] == {"pours": 3}
    datasets("pours", "demo_0001", "--outcome", "grams=54", "--outcome", "spilt=2")
    datasets("pours", "demo_0002", "--exclude", "--unset", "grams")
    assert [(d["outcomes"], d["excluded"]) for d in datasets("pours")["demonstrations"]] == [
        ({"grams": 54, "spilt": 2}, False),
        ({}, True),
        ({"grams": 1.3}, False),
    ]
    assert not datasets("pours", "demo_0002", "--include")["excluded"]
    assert "as in grams=54" in datasets("pours", "demo_0001", "--outcome", "grams=nan")
    assert "Name the data set and" in datasets("pours", "--exclude")
    assert "Available: pours" in datasets("puors")
    assert len(store.load("pours")) == 3


def test_the_scripted_teacher_writes_pours_that_load_with_their_grams(tmp_path, primos, read):
    taught = primos("teach", "--sim", "-o", tmp_path, "--takes", 2)
    assert taught["synthetic"]
    assert {demo.name: demo.outcomes for demo in read(tmp_path)} == taught["outcomes"]
    assert len({outcomes["grams"] for outcomes in taught["outcomes"].values()}) == 2
