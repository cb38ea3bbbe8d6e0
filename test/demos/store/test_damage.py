"""Every stored kind of file, cut or with a bit flipped, gives its good part or names itself.

PRIMOS_DAMAGE_PLACES=1000 runs the full campaign.
"""

import os
import shutil
import warnings
from collections import Counter

import numpy as np
import pytest

from primos_ros.demos import Demonstration, load_demonstrations
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.demos.store.data_dir import Store
from primos_ros.demos.store.recording_session import Session, recover
from primos_ros.errors import PrimosError
from primos_ros.experience.saved import SavedMovements
from primos_ros.learning.checkpoint import Candidate, Checkpoint
from primos_ros.model import PriMo

PLACES = int(os.environ.get("PRIMOS_DAMAGE_PLACES", "30"))
TIMES = np.arange(400) / 100
PATH = np.sin(TIMES)[:, None] ** 2 * [1, -0.5]


@pytest.fixture(scope="module")
def model():
    return PriMo.fit([Demonstration(TIMES, scale * PATH, "ab") for scale in (1, 1.2, 1.5)])


def damaged(content):
    random = np.random.default_rng(0)
    for at in random.integers(len(content), size=PLACES):
        yield content[:at]
    for at, bit in random.integers((len(content), 8), size=(PLACES, 2)):
        yield content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]


def demonstration(store, _, suffix=".npz"):
    demo = Demonstration(TIMES, PATH, "ab", {"grams": 5}, context={"height": 1})
    store.add("pours", demo)
    if suffix != ".npz":
        store.relabel("pours", "demo_0001", outcomes={"grams": 54})

    def read():
        assert len(store.entries("pours")) == 1
        (back,) = load_demonstrations(store.dataset_dir("pours"))
        return (
            back.joint_names,
            back.outcomes,
            back.context,
            back.positions.tobytes(),
            back.times.tobytes(),
        )

    return store.dataset_dir("pours") / f"demo_0001{suffix}", read


def labels(store, model):
    return demonstration(store, model, ".labels.json")


def model_file(store, model):
    model.save(path := store.model_path("pours"))
    return path, lambda: PriMo.load(path).decode([0.5] * model.n_components).positions.tobytes()


def checkpoint(store, model):
    pending, path = Candidate(np.full(model.n_components, 0.25), None), store.data_dir / "run.json"
    Checkpoint(model.id, {"seed": 3}, pending=pending, earlier=12).save(path)
    return path, lambda: repr(Checkpoint.load(path, model))


def saved_movement(store, model):
    saved = SavedMovements(store.data_dir)
    path = saved.save("best", model, [0.25] * model.n_components)
    return path, lambda: saved.load("best").alpha.tolist()


@pytest.mark.parametrize("kind", [demonstration, labels, model_file, checkpoint, saved_movement])
def test_a_file_reads_as_it_was_or_is_refused_by_name(kind, model, tmp_path):
    path, read = kind(Store(tmp_path), model)
    original, results = read(), Counter()
    for content in damaged(path.read_bytes()):
        path.write_bytes(content)
        try:
            results["same" if read() == original else "misread"] += 1
        except PrimosError as error:
            results["named" if path.name in str(error) else str(error)] += 1
        assert path.read_bytes() == content
    assert results.keys() <= {"same", "named"}


def test_a_rollout_log_gives_its_good_lines_and_takes_the_next(tmp_path):
    log = RolloutLog(tmp_path / "rollouts.jsonl")
    for number in range(8):
        log.add({"id": f"r{number}", "alpha": [number / 7], "outcomes": {"grams": 54.5}})
    whole, original = log.path.read_bytes(), log.read()
    for content in damaged(whole):
        log.path.write_bytes(content)
        log.sent({"id": "next"})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            *good, last = log.read()
        assert last["id"] == "next"
        assert all(rollout in original for rollout in good)
        assert len(good) >= content.count(b"\n") - 2
        told = any(log.path.name in str(each.message) for each in caught)
        assert told or len(good) == len(original) or whole.startswith(content)
        assert log.path.read_bytes().startswith(content)


def test_a_journal_gives_its_good_blocks_and_is_kept(tmp_path):
    recording = Session(Store(tmp_path / "running"), "pours", [], 60, 0)
    for time, pose in zip(TIMES[:101], PATH, strict=False):
        recording.add("ab", pose, 100 + time, time)
        recording.tick(time)
    (file,) = (tmp_path / "running/journals").iterdir()
    whole, store = file.read_bytes(), Store(tmp_path / "data")
    recording.discard()
    for content in damaged(whole):
        store.journal_dir.mkdir(parents=True)
        (store.journal_dir / file.name).write_bytes(content)
        reports, cut = " ".join(recover(store)), len(content) < len(whole)
        poses = []
        for take in store.data_dir.glob("datasets/pours/*.npz"):
            with np.load(take) as arrays:
                poses = arrays["positions"]
        assert np.isin(poses, PATH).all()
        assert len(poses) >= (101 * len(content) // len(whole) - 30 if cut else 75)
        kept = [path.read_bytes() for path in store.data_dir.rglob(file.name)]
        between_blocks = cut and whole[len(content) + 8 :].startswith(b'{"version"')
        assert between_blocks or (kept == [content] and file.name in reports)
        shutil.rmtree(store.data_dir)
