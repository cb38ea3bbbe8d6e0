import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from learning.formula_pour import taught_model

from primos_ros.errors import AlreadyExists, InvalidInput, ModelMismatch, NotFound
from primos_ros.experience import SavedMovements
from primos_ros.model import PriMo

MODEL = taught_model()
OFFSET = np.linspace(0, 0.1, MODEL.mean_weights.size)


@pytest.fixture
def saved(tmp_path):
    saved = SavedMovements(tmp_path)
    saved.save("half", MODEL, [0.5, -1], OFFSET)
    return saved


def test_a_movement_comes_back_with_its_offset_and_its_model(saved):
    movement = saved.load("half")
    assert (movement.alpha.tolist(), movement.model.id) == ([0.5, -1], MODEL.id)
    assert np.array_equal(movement.offset, OFFSET)
    with pytest.raises(ModelMismatch, match=str(movement.model_path)):
        movement.require_model(taught_model(1))


def test_a_name_is_checked_and_never_replaced_unasked(saved):
    with pytest.raises(AlreadyExists):
        saved.save("half", MODEL, [0, 0])
    with pytest.raises(InvalidInput, match="not a path"):
        saved.save("../half", MODEL, [0, 0])
    with pytest.raises(NotFound, match="Available: half"):
        saved.load("full")
    saved.save("half", MODEL, [0, 0], overwrite=True)
    assert saved.load("half").offset is None


def test_the_sample_of_version_1_opens(tmp_path):
    saved, here = SavedMovements(tmp_path), Path(__file__).parent
    model = PriMo.load(here.parent / "model" / "file" / "version_1.npz")
    saved.save("other", model, np.zeros(model.n_components))
    shutil.copy(here / "movement_v1.json", saved.path("old"))
    assert saved.load("old").alpha[0] == 0.25


def test_a_cut_or_a_flipped_bit_never_gives_another_movement(saved):
    path, rng = saved.path("half"), random.Random(0)
    text = path.read_bytes()
    for _ in range(1000):
        place, flipped = rng.randrange(len(text) - 1), bytearray(text)
        flipped[place] ^= 1 << rng.randrange(8)
        for damaged in (flipped, text[:place]):
            path.write_bytes(damaged)
            try:
                saved.load("half")
            except InvalidInput as error:
                refusal = str(error)
            else:
                refusal = "half.json" * (json.loads(damaged) == json.loads(text))
            assert "half.json" in refusal
