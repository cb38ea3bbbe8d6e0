import numpy as np
import pytest
from support.sketches import sketch

from primos_ros.demos import Demonstration
from primos_ros.model import PriMo
from primos_ros.model.evaluation import folds, held_out, path_error


def textbook_path_error(a, b):
    def even(path):
        distance = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
        return np.array([np.interp(np.linspace(0, distance[-1], 200), distance, q) for q in path.T])

    costs = np.mean((even(a)[:, :, None] - even(b)[:, None]) ** 2, axis=0)
    best = {(-1, -1): (0, 0)}
    for (i, j), cost in np.ndenumerate(costs):
        total, steps = min(best[c] for c in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if c in best)
        best[i, j] = total + cost, steps + 1
    return np.sqrt(np.divide(*best[199, 199]))


def test_path_error_is_textbook_dynamic_time_warping():
    a, b = np.random.default_rng(0).normal(size=(2, 40, 3)).cumsum(axis=1)
    assert path_error(a, b[:30]) == pytest.approx(textbook_path_error(a, b[:30]))


def test_path_error_ignores_timing():
    assert path_error(sketch().positions, sketch(hold=2, pace=1.5).positions) < 1e-3


@pytest.mark.parametrize("n", [3, 20, 42])
def test_every_demonstration_is_held_out_once(n):
    splits = list(folds(n))
    assert sorted(index for _, test in splits for index in test) == list(range(n))
    assert all(sorted(training + test) == list(range(n)) for training, test in splits)


def test_a_held_out_demonstration_does_not_help_its_own_model(demos):
    usual = sketch()
    odd = Demonstration(usual.times, usual.positions + np.array([0, 0, 0.9]), usual.joint_names)
    errors = held_out([*demos[:5], odd], lambda some: PriMo.fit(some, 3))
    assert errors.path[-1] >= 0.9 / np.sqrt(3) - 1e-3
