import json
import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from learning.formula_pour import FormulaPour, taught_model

from primos_ros.errors import InvalidInput, ModelMismatch, StorageError
from primos_ros.learning.backend import Status
from primos_ros.learning.checkpoint import Checkpoint
from primos_ros.learning.loop import learn
from primos_ros.learning.strategy import Sampling, Strategy

MODEL = taught_model()
TARGET = {"grams": 100}
SAMPLE = Path(__file__).with_name("checkpoint_v1.json")
SAMPLE_MODEL = SimpleNamespace(id="0123456789abcdef", n_components=2, mean_weights=np.zeros((1, 3)))


class Crash(Exception):
    pass


class Crashing(FormulaPour):
    def __init__(self, after):
        super().__init__(MODEL, lag=0.2)
        self.after = after

    def run(self, alpha, offset=None):
        if self.runs == self.after:
            raise Crash
        return super().run(alpha, offset)


def crashed(path, after, **options):
    with pytest.raises(Crash):
        learn(Crashing(after), TARGET, checkpoint=path, **options)
    return path


@pytest.mark.parametrize(
    ("learner", "widen", "after"),
    [
        ("outcome", True, 2),
        ("reps", True, 12),
        ("cmaes", False, 12),
        ("power", False, 7),
        ("groups", True, 12),
    ],
)
def test_a_resumed_run_equals_one_that_never_crashed(tmp_path, learner, widen, after):
    strategy = Strategy(learner, widen, Sampling(0.2, 0.2, 10))
    whole = learn(Crashing(None), TARGET, strategy=strategy)
    path = crashed(tmp_path / "run.json", after, strategy=strategy)
    backend = Crashing(None)
    resumed = learn(backend, TARGET, strategy=strategy, checkpoint=path)
    assert resumed.summary() == whole.summary()
    assert backend.runs == whole.rollouts - after


@pytest.mark.parametrize(
    ("answer", "status"), [({"grams": 64.0}, Status.DONE), (None, Status.INTERRUPTED)]
)
def test_it_asks_once_about_the_unfinished_rollout(tmp_path, answer, status):
    path, asked = crashed(tmp_path / "run.json", 1), []
    sent = Checkpoint.load(path, MODEL).pending

    def ask(number):
        asked.append(number)
        return answer

    result = learn(Crashing(None), TARGET, checkpoint=path, on_unfinished=ask)
    assert (result.history[1].status, result.history[1].outcomes) == (status, answer or {})
    assert np.array_equal(result.history[1].alpha, sent.alpha)
    again = learn(Crashing(0), TARGET, checkpoint=path, on_unfinished=ask)
    assert again.summary() == result.summary()
    assert asked == [2]


def test_a_higher_cap_continues_a_run(tmp_path):
    path = tmp_path / "run.json"
    assert not learn(Crashing(None), TARGET, checkpoint=path, max_rollouts=1).reached
    backend = Crashing(None)
    result = learn(backend, TARGET, checkpoint=path)
    assert result.reached
    assert backend.runs == result.rollouts - 1


def test_another_model_target_or_place_cannot_resume_or_replace_it(tmp_path):
    path = crashed(tmp_path / "run.json", 1, place="simulation")
    before = path.read_bytes()
    with pytest.raises(ModelMismatch, match=MODEL.id):
        learn(FormulaPour(taught_model(seed=1)), TARGET, checkpoint=path, place="simulation")
    with pytest.raises(InvalidInput, match="target"):
        learn(FormulaPour(MODEL), {"grams": 50}, checkpoint=path, place="simulation")
    with pytest.raises(InvalidInput, match="place"):
        learn(FormulaPour(MODEL), TARGET, checkpoint=path, place="robot")
    assert path.read_bytes() == before


def test_an_unwritable_checkpoint_shows_before_the_first_refill(tmp_path):
    (tmp_path / "file").touch()
    backend = FormulaPour(MODEL)
    with pytest.raises(StorageError):
        learn(backend, TARGET, checkpoint=tmp_path / "file" / "run.json")
    assert backend.resets == 0


def test_the_sample_of_version_1_loads():
    record = Checkpoint.load(SAMPLE, SAMPLE_MODEL)
    assert [attempt.rollout.status for attempt in record.attempts] == [Status.REFUSED, Status.DONE]
    assert record.attempts[1].rollout.outcomes == {"grams": 112.0, "spilt": 2.0}
    assert record.attempts[1].executed.alpha.tolist() == [0.5, 1.25]
    assert record.pending.offset.tolist() == [0.01, 0.01, 0.01]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[]", "no learning checkpoint"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "version 3"),
        (lambda text: text.replace("112.0", "NaN"), "not finite"),
        (lambda text: text.replace("112.0", '"112"'), "damaged"),
        (lambda text: text.replace("0.5, 1.25", "0.5"), "not 2 finite numbers"),
        (lambda text: json.dumps({**json.loads(text), "attempts": [{}]}), "lacks 'asked'"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, damage, message):
    path = tmp_path / "run.json"
    path.write_text(damage(SAMPLE.read_text()))
    with pytest.raises(InvalidInput, match=message):
        Checkpoint.load(path, SAMPLE_MODEL)


def test_the_sample_of_version_2_loads():
    record = Checkpoint.load(SAMPLE.with_name("checkpoint_v2.json"), SAMPLE_MODEL)
    assert record.settings["setup"] == "speed_scale=1.0 where=robot"
    assert [each.rollout.id for each in record.attempts] == ["", "3bef0ca68f18"]
    assert record.attempts[1].rollout.context == {"height": 0.3}


def test_a_cut_or_a_flipped_bit_never_gives_another_run(tmp_path):
    path, rng = crashed(tmp_path / "run.json", 2), random.Random(0)
    text, whole = path.read_bytes(), repr(Checkpoint.load(path, MODEL))
    for _ in range(1000):
        place, flipped = rng.randrange(len(text)), bytearray(text)
        flipped[place] ^= 1 << rng.randrange(8)
        for damaged in (flipped, text[:place]):
            path.write_bytes(damaged)
            try:
                told = repr(Checkpoint.load(path, MODEL))
            except InvalidInput as error:
                told = str(error)
            assert told == whole or "run.json" in told
