"""Data sets, the journal, and what survives damage."""

import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from primos_ros.demos import Demonstration
from primos_ros.demos.store import demonstration_files
from primos_ros.demos.store import recording_session as session
from primos_ros.demos.store.data_dir import Store, default_data_dir
from primos_ros.demos.store.recording_session import Session, recover
from primos_ros.errors import InvalidInput, NotFound, StorageError


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data")


@pytest.fixture
def demo(truth):
    return Demonstration(truth.times, truth.positions, truth.joints, {"grams": 54})


@pytest.fixture
def sample(store):
    shutil.copytree(Path(__file__).parent / "version_1", store.data_dir)
    return store


def feed(recording, rows):
    for row in rows:
        recording.add(["elbow"], [row / 1000], 100 + row / 100, row / 100)
        recording.tick(row / 100)


def after_a_crash(store, tmp_path):
    """The files as they are now, which no process holds."""
    return Store(shutil.copytree(store.data_dir, tmp_path / os.urandom(4).hex()))


def test_files_of_version_1_are_still_read(sample):
    recover(sample)
    sample.relabel("pours", "demo_0002", excluded=False)
    kept, recovered = sample.load("pours")
    assert (kept.outcomes, recovered.outcomes) == ({"grams": 54}, {})
    for demo in (kept, recovered):
        assert demo.joint_names == ("elbow", "wrist")
        assert demo.times.tolist() == [0, 0.5, 1]
        assert demo.positions.tolist() == [[0, 1], [0.25, 1], [0.5, 1]]


def test_files_of_version_2_are_still_read(store):
    shutil.copytree(Path(__file__).parent / "version_2", store.data_dir)
    recover(store)
    store.relabel("pours", "demo_0002", excluded=False)
    for demo in store.load("pours"):
        assert (demo.outcomes, demo.context) == ({"grams": 54}, {"bowl_x": 0.4})
        assert demo.times.tolist() == [0, 0.5, 1]
        assert demo.positions.tolist() == [[0, 1], [0.25, 1], [0.5, 1]]
    assert len(store.load("pours")) == 2


def test_relabelling_and_excluding_leave_the_recording_untouched(store, demo, read):
    names = [store.add("pours", demo) for _ in range(2)]
    file = store.dataset_dir("pours") / f"{names[0]}.npz"
    before = file.read_bytes()
    store.relabel("pours", names[0], outcomes={"grams": np.nan, "spilt": 2}, excluded=True)
    assert [each.name for each in store.load("pours")] == names[1:]
    assert [each.name for each in read(file.parent)] == names[1:]
    store.relabel("pours", names[0], excluded=False)
    assert [each.outcomes for each in read(file.parent)] == [{"spilt": 2}, {"grams": 54}]
    assert file.read_bytes() == before
    with pytest.raises(NotFound, match="demo_0001, demo_0002"):
        store.relabel("pours", "demo_7", excluded=True)


def test_a_new_take_does_not_inherit_the_labels_of_a_deleted_one(store, demo):
    store.relabel("pours", store.add("pours", demo), excluded=True)
    (store.dataset_dir("pours") / "demo_0001.npz").unlink()
    store.add("pours", demo)
    assert len(store.load("pours")) == 1


def test_writers_at_the_same_time_never_share_a_name(store, demo):
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(lambda _: store.add("pours", demo), range(24)))
    assert len(set(names)) == len(store.load("pours")) == 24


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../x", "/x", "a/b", "a\\b", "a\0", "a\n", "-x", "x" * 65]
)
def test_no_name_leaves_the_data_dir(name, store, demo):
    for use in (store.model_path, store.load, lambda name: store.add(name, demo)):
        with pytest.raises(InvalidInput, match="name"):
            use(name)
    assert not store.data_dir.exists()


def test_the_default_folder_follows_ros_home(monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    assert default_data_dir() == tmp_path / "primos"


def test_no_damaged_byte_goes_unnoticed_or_ends_in_a_traceback(sample):
    file = sample.dataset_dir("pours") / "demo_0001.npz"
    content, (original,) = file.read_bytes(), sample.load("pours")
    for at in range(0, len(content), 7):
        for damaged in (
            content[:at],
            content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :],
        ):
            file.write_bytes(damaged)
            try:
                (demo,) = sample.load("pours")
            except (InvalidInput, StorageError):
                continue
            np.testing.assert_array_equal(demo.positions, original.positions)


def test_newer_files_and_damaged_labels_are_refused_by_name(sample, demo, monkeypatch):
    labels = sample.dataset_dir("pours") / "demo_0001.labels.json"
    for text, message in [
        (json.dumps({"version": 3}), "newer"),
        ("[", "damaged"),
        ("[]", "damaged"),
    ]:
        labels.write_text(text)
        with pytest.raises(InvalidInput, match=rf"labels\.json: .*{message}"):
            sample.load("pours")
    with monkeypatch.context() as later:
        later.setattr(demonstration_files, "VERSION", 3)
        sample.add("future", demo)
    with pytest.raises(InvalidInput, match=r"demo_0001\.npz: .*newer"):
        sample.load("future")


def test_a_crash_at_any_moment_costs_less_than_half_a_second(store, tmp_path):
    recording = Session(store, "pours", [], 60, 0)
    for last in range(60, 300, 37):
        feed(recording, range(max(0, last - 37) if last > 60 else 0, last))
        survivor = after_a_crash(store, tmp_path)
        recover(survivor)
        (entry,) = survivor.entries("pours")
        assert last - 50 < entry.samples <= last
        assert entry.excluded
    assert recover(store) == [], "a running recording is not up for recovery"
    recording.discard()


def test_a_torn_journal_gives_its_whole_blocks_and_a_foreign_one_is_left(store, tmp_path):
    recording = Session(store, "pours", [], 60, 0)
    feed(recording, range(101))
    survivor = after_a_crash(store, tmp_path)
    recording.discard()
    (file,) = survivor.journal_dir.iterdir()
    file.write_bytes(file.read_bytes()[:-5])
    (survivor.journal_dir / "other.journal").write_text("something else")
    assert "damaged" in recover(survivor)[-1]
    assert survivor.entries("pours")[0].samples == 76
    assert [path.name for path in survivor.journal_dir.iterdir()] == ["other.journal"]


def test_the_journal_catches_up_after_a_disk_was_full(store, tmp_path, monkeypatch):
    def write_a_little(descriptor, data, offset, write=os.pwrite):
        write(descriptor, data[:20], offset)
        raise OSError(errno.ENOSPC, "No space left on device")

    recording = Session(store, "pours", [], 60, 0)
    feed(recording, range(100))
    with monkeypatch.context() as full:
        full.setattr(os, "pwrite", write_a_little)
        feed(recording, range(100, 200))
    assert "No space left" in recording.trouble
    feed(recording, range(200, 301))
    assert recording.trouble == ""
    survivor = after_a_crash(store, tmp_path)
    recording.discard()
    recover(survivor)
    assert survivor.entries("pours")[0].samples == 301


def test_a_driver_that_dies_before_the_stop_leaves_a_gap(store):
    recording = Session(store, "pours", [], 60, 0)
    feed(recording, range(100))
    recording.end(4.0)
    take = recording.take()
    recording.keep(take)
    assert [gap.seconds for gap in take.gaps] == [pytest.approx(3.01)]
    assert store.load("pours") == []


def test_a_hole_keeps_a_take_out_of_fits_until_it_is_included(store):
    recording = Session(store, "pours", [], 60, 0)
    feed(recording, [*range(100), *range(300, 400)])
    recording.end(4.0)
    name = recording.keep(recording.take())
    assert store.load("pours") == []
    assert "hole" in store.entry("pours", name).notes[-1]
    store.relabel("pours", name, excluded=False)
    np.testing.assert_allclose(store.load("pours")[0].positions[:, 0], np.arange(400) / 1000)


def test_a_stored_hole_that_nobody_allowed_is_refused_like_a_files(store, demo, read):
    rows = np.r_[:11, 40:101]
    store.add("pours", demo.with_samples(demo.times[rows], demo.positions[rows]))
    for load in (lambda: store.load("pours"), lambda: read(store.dataset_dir("pours"))):
        with pytest.raises(InvalidInput, match=r"demo_0001.*hole.*--max-gap.*--exclude"):
            load()
    assert len(read(store.dataset_dir("pours"), max_gap=0.7)[0].times) == 101


def test_labels_survive_a_crash_and_can_be_corrected(store, tmp_path, read):
    recording = Session(store, "pours", [], 60, 0, {"bowl_x": 0.4, "height": 1})
    feed(recording, range(101))
    recording.label({"grams": 54})
    survivor = after_a_crash(store, tmp_path)
    recording.discard()
    recover(survivor)
    survivor.relabel("pours", "demo_0001", context={"height": 2}, excluded=False)
    for (demo,) in (survivor.load("pours"), read(survivor.dataset_dir("pours"), split=True)):
        assert (demo.outcomes, demo.context) == ({"grams": 54}, {"bowl_x": 0.4, "height": 2})


@pytest.mark.parametrize("file", ["demo_0001.npz", "demo_0001.labels.json"])
def test_a_damaged_demonstration_is_listed_and_can_be_excluded(file, store, demo, read):
    store.relabel("pours", store.add("pours", demo), outcomes={"grams": 1})
    store.add("pours", demo)
    (store.dataset_dir("pours") / file).write_text("junk")
    assert [file in entry.damage for entry in store.entries("pours")] == [True, False]
    with pytest.raises(InvalidInput, match="primos datasets pours demo_0001 --exclude"):
        store.load("pours")
    store.relabel("pours", "demo_0001", excluded=True)
    assert len(store.load("pours")) == len(read(store.dataset_dir("pours"))) == 1
    assert b"junk" in [path.read_bytes() for path in store.dataset_dir("pours").iterdir()]


@pytest.mark.parametrize("at", [0, 20, 1000])
def test_a_flipped_bit_costs_one_block_of_a_journal_and_the_file_is_kept(at, store, tmp_path):
    recording = Session(store, "pours", [], 60, 0)
    feed(recording, range(101))
    survivor = after_a_crash(store, tmp_path)
    recording.discard()
    (file,) = survivor.journal_dir.iterdir()
    content = bytearray(file.read_bytes())
    content[at] ^= 4
    file.write_bytes(content)
    assert file.name in recover(survivor)[-1]
    assert recover(survivor) == []
    assert [entry.samples for entry in survivor.entries("pours")] == [101 - 25 * (at == 1000)]
    assert (survivor.damaged_dir / file.name).read_bytes() == content


def test_memory_is_bounded_however_fast_samples_come(store, monkeypatch):
    monkeypatch.setattr(session, "MAX_VALUES", 300)
    recording = Session(store, "pours", [], 60, 0)
    feed(recording, range(1000))
    take = recording.take()
    recording.discard()
    assert 100 <= len(take.demo.times) < 130
    assert not take.complete
