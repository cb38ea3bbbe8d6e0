"""Pour-v0 and the simulated backend, with real physics."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support.pouring import DARIAS, pouring_model

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.learning.backend import Status
from primos_ros.learning.backend_sim import SimBackend, run_parallel
from primos_ros.learning.env import PourEnv, reward

POUR = "primos_ros.learning:Pour-v0"


@pytest.fixture(scope="module")
def model():
    return pouring_model()


def alpha_for(model, grams):
    return model.alpha_for({"grams": grams}).alpha


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")  # α is in standard deviations
def test_gymnasiums_own_checks_pass_on_a_model_file(model, tmp_path):
    model.save(tmp_path / "pour.npz")
    check_env(gymnasium.make(POUR, model=str(tmp_path / "pour.npz")).unwrapped)


def test_one_step_pours_once_and_is_rewarded_by_its_miss(model):
    env = gymnasium.make(POUR, model=model, bowl_offset=(0, 0.03))
    seen, _ = env.reset(seed=0, options={"target": {"grams": 120}})
    np.testing.assert_allclose(seen, [120, 0.65, 0.03], atol=1e-6)
    _, earned, terminated, truncated, info = env.step(alpha_for(model, 60))
    assert (terminated, truncated) == (True, False)
    assert info["outcomes"]["grams"] == pytest.approx(60, abs=20)
    assert earned == info["outcomes"]["grams"] - 120 - info["outcomes"]["spilt"]
    assert json.loads(json.dumps(info)) == info


def test_spills_cost_as_much_as_misses():
    assert reward({"grams": 110, "spilt": 6}, {"grams": 100}) == -16
    assert reward({"grams": 90}, {"grams": 100}) == -10


def test_equal_seeds_give_equal_rollouts_with_or_without_a_target(model):
    env, ends = PourEnv(model), []
    for seed, options in [(1, None), (2, None), (1, {"target": {"grams": 5}})]:
        env.reset(seed=seed, options=options)
        env.step(np.zeros(model.n_components))
        ends.append(env.backend.world.pearls.positions)
    np.testing.assert_array_equal(ends[0], ends[2])
    assert not np.array_equal(ends[0], ends[1])


@pytest.mark.parametrize("grams", [30, 170])
def test_the_model_reaches_amounts_at_the_edge_of_what_was_taught(model, grams):
    backend = SimBackend(model)
    rollouts = [backend.run(alpha_for(model, grams)) for _ in range(3)]  # each refills by itself
    assert np.mean([each.outcomes["grams"] for each in rollouts]) == pytest.approx(grams, abs=15)
    assert all((each.slowing, each.reason) == (1, "") for each in rollouts)


def test_an_infeasible_alpha_is_projected_and_info_says_so(model):
    env = PourEnv(model)
    env.reset(seed=0)
    *_, info = env.step(np.full(model.n_components, 1e6))
    assert "nearest feasible" in info["reason"]
    assert env.action_space.contains(np.float32(info["alpha"]))


def test_a_refused_alpha_moves_nothing_and_earns_an_empty_bowl(model):
    env = PourEnv(model, nearest=False)
    env.reset(seed=0, options={"target": {"grams": 80}})
    _, earned, *_, info = env.step(np.full(model.n_components, 9.0))
    assert (earned, info["status"], info["outcomes"]) == (-80, "refused", {})
    assert "past its bound" in info["reason"]
    assert env.backend.world.time == 0


def test_an_offset_changes_the_pour_and_passes_the_same_checks(model):
    backend, alpha = SimBackend(model), np.zeros(model.n_components)
    offset = model.weights(alpha_for(model, 160)) - model.weights(alpha)
    rollout = backend.run(alpha, offset)
    assert rollout.outcomes["grams"] > 135
    np.testing.assert_array_equal(rollout.offset, offset.ravel())
    assert backend.run(alpha, offset + 10).status is Status.REFUSED


@pytest.mark.parametrize(
    "options",
    [
        {"target": 120},
        {"target": {"grams": -1}},
        {"target": {"grams": np.nan}},
        {"target": {"grams": "120"}},
        {"target": {"grams": 120, "litres": 1}},
        {"goal": {"grams": 120}},
    ],
)
def test_a_bad_target_is_refused(model, options):
    with pytest.raises(InvalidInput, match="options must be like"):
        PourEnv(model).reset(options=options)


def test_misuse_is_refused_with_its_cause(model):
    with pytest.raises(InvalidInput, match="Give either a model"):
        gymnasium.make(POUR)
    with pytest.raises(InvalidInput, match="no cup or no bowl"):
        PourEnv(model, robot="lwr")
    env = PourEnv(model)
    with pytest.raises(NotReady, match="reset"):
        env.step(np.zeros(model.n_components))
    env.reset()
    with pytest.raises(InvalidInput, match="finite"):
        env.step(np.full(model.n_components, np.nan))


def test_vector_environments_pour_what_single_ones_do(model):
    actions = np.array([alpha_for(model, 50), alpha_for(model, 150)])
    envs = gymnasium.make_vec(POUR, 2, "async", {"context": "spawn"}, model=model)
    envs.reset(seed=7)
    *_, info = envs.step(actions)
    envs.close()
    env = PourEnv(model)
    env.reset(seed=8)
    assert info["outcomes"]["grams"][1] == env.step(actions[1])[-1]["outcomes"]["grams"]
    assert info["outcomes"]["grams"][0] < 80


@pytest.mark.parametrize(
    "pool",
    [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, multiprocessing.get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_parallel_rollouts_equal_serial_ones(model, pool):
    backend = SimBackend(model, DARIAS, pearl_friction=0.35)
    alphas, seeds, serial = [alpha_for(model, 70), alpha_for(model, 130)], [4, 5], []
    for alpha, seed in zip(alphas, seeds, strict=True):
        backend.reset(seed)
        serial.append(backend.run(alpha).to_dict())
    with pool(2) as executor:
        assert [each.to_dict() for each in run_parallel(backend, alphas, seeds, executor)] == serial
        with pytest.raises(InvalidInput, match="one seed"):
            run_parallel(backend, alphas, [1], executor)


def test_options_arrange_the_scene_and_the_pour_follows_the_bowl(model):
    env, alpha = PourEnv(model), np.zeros(model.n_components)
    seen, _ = env.reset(seed=0, options={"bowl_offset": (-0.1, -0.12)})
    np.testing.assert_allclose(seen[1:], (0.55, -0.12), atol=1e-6)
    full = env.step(alpha)[-1]
    env.reset(seed=0, options={"fill": 150, "pearl_friction": 0.5})
    scant = env.step(alpha)[-1]
    assert full["alpha"] == scant["alpha"] == alpha.tolist()
    assert full["outcomes"]["spilt"] == scant["outcomes"]["spilt"] == 0
    assert full["outcomes"]["grams"] > scant["outcomes"]["grams"] + 30


def test_the_bowl_can_be_drawn_at_random(model):
    env = PourEnv(model, bowl_spread=0.2)
    places = np.array([env.reset(seed=seed)[0][1:] for seed in (0, 1, 2, 3, 4, 5, 0)])
    assert 0.1 < np.hypot(*(places - (0.65, 0)).T).max() <= 0.2
    assert len(np.unique(places, axis=0)) == 6
    np.testing.assert_allclose(env.backend.world.bowl_position, places[0], atol=1e-6)


@pytest.mark.parametrize("name", ["bowl_offset", "fill", "pearl_friction"])
@pytest.mark.parametrize("value", ["much", -1e9])
def test_a_bad_scene_option_is_refused_by_its_name(model, name, value):
    with pytest.raises(InvalidInput, match=f"{name} must be"):
        PourEnv(model).reset(options={name: value})
