import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from support.sketches import sketch

from primos_ros.errors import AlreadyExists, InvalidInput, PrimosError
from primos_ros.model import PriMo
from primos_ros.model.file import layout, storage

SAMPLE = Path(__file__).with_name("version_1.npz")  # of four synthetic pours


def rewritten(path, header=(), **arrays):
    with np.load(SAMPLE) as archive:
        entries = {**archive, **arrays}
    entries["header"] = json.dumps(json.loads(str(entries["header"])) | dict(header))
    np.savez(path, **entries)
    return path


def test_a_loaded_model_is_the_saved_one(model, demos, tmp_path):
    model.save(tmp_path / "pour")
    loaded = PriMo.load(tmp_path / "pour")
    assert loaded.summary() == model.summary()
    np.testing.assert_allclose(loaded.encode(demos[0]), model.encode(demos[0]))
    with pytest.raises(AlreadyExists):
        model.save(tmp_path / "pour", overwrite=False)


def test_the_id_follows_the_content(model, demos):
    assert PriMo.fit(demos, 3).id == model.id
    assert PriMo.fit(demos[1:], 3).id != model.id
    assert PriMo.fit([demos[0].with_outcomes({"grams": 0}), *demos[1:]], 3).id != model.id


def test_a_file_of_version_1_keeps_its_meaning():
    model = PriMo.load(SAMPLE)
    path = model.decode([1, -1], 5)
    assert model.id == "f973b71622f25e27"
    assert path.times[-1] == pytest.approx(4.851019, abs=1e-5)
    assert path.positions[1] == pytest.approx([1.162368, 0.287509, 0.3], abs=1e-5)
    assert model.encode(sketch()) == pytest.approx([-0.1741, -0.2800], abs=1e-3)


def test_a_file_of_version_2_keeps_its_meaning():
    model = PriMo.load(SAMPLE.with_name("version_2.npz"))
    assert (model.id, model.grippers, model.one_style) == ("b2870478d1504c05", ("gripper",), True)
    assert model.contexts["place"].tolist() == [0, 0.25, 0.5, 0.75]
    assert model.decode([1, -1], 5).positions[1] == pytest.approx(
        [1.168952, 0.287761, 0.337894], abs=1e-5
    )


@pytest.mark.parametrize(
    ("dtype", "size", "message"), [("f8", 3_000_000, "unpacks to"), ("i1", 9_000_000, "float64")]
)
def test_a_small_file_that_would_swell_is_refused_in_little_memory(tmp_path, dtype, size, message):
    with np.load(SAMPLE) as archive:
        np.savez_compressed(tmp_path / "m.npz", **{**archive, "travelled": np.zeros(size, dtype)})
    tracemalloc.start()
    with pytest.raises(InvalidInput, match=message):
        PriMo.load(tmp_path / "m.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


def test_a_newer_file_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"version 3, newer .* Upgrade"):
        PriMo.load(rewritten(tmp_path / "m.npz", {"version": 3}))


def test_a_changed_number_is_noticed(tmp_path):
    with pytest.raises(InvalidInput, match="does not match its id"):
        PriMo.load(rewritten(tmp_path / "m.npz", mean_weights=np.zeros((3, 20))))


def test_pickled_objects_are_not_loaded(tmp_path):
    with pytest.raises(InvalidInput, match="allow_pickle"):
        PriMo.load(rewritten(tmp_path / "m.npz", directions=np.array([{}])))


@pytest.mark.parametrize("weights", [np.zeros((2, 20)), np.full((3, 20), np.nan)])
def test_arrays_that_do_not_fit_are_refused_even_with_a_right_id(model, tmp_path, weights):
    header, arrays = layout.pack(model)
    storage.write(tmp_path / "m.npz", header, arrays | {"mean_weights": weights}, False)
    with pytest.raises(InvalidInput, match="mean_weights should hold"):
        PriMo.load(tmp_path / "m.npz")


def test_no_damage_gives_another_model_or_a_traceback(tmp_path):
    sound, path = SAMPLE.read_bytes(), tmp_path / "m.npz"
    random, messages = np.random.default_rng(0), []
    # Most of the archive's own structure is at its end.
    places = np.r_[random.integers(0, len(sound), 500), random.integers(-900, 0, 500) + len(sound)]
    for place, bit in zip(places, random.integers(0, 8, len(places)), strict=True):
        flipped = sound[:place] + bytes([sound[place] ^ 1 << bit]) + sound[place + 1 :]
        for content in (sound[:place], flipped):
            path.write_bytes(content)
            try:
                assert PriMo.load(path).id == "f973b71622f25e27"
            except PrimosError as error:
                messages.append(str(error))
    assert len(messages) > 1500
    assert all(f"{path} is damaged" in message for message in messages)


def test_other_files_are_told_from_models(tmp_path):
    np.savez(tmp_path / "recording.npz", positions=np.eye(3))
    with pytest.raises(InvalidInput, match="not a model: it has no header"):
        PriMo.load(tmp_path / "recording.npz")
    with pytest.raises(InvalidInput, match="no model file"):
        PriMo.load(tmp_path / "absent.npz")
