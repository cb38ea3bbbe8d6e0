import numpy as np
import pytest
from learning.formula_pour import FormulaPour, LoggedPour, taught_model
from support.sketches import detours

from primos_ros.errors import NotFound
from primos_ros.experience import Experience, RolloutLog, setup_name
from primos_ros.experience.regression.outliers import far_from_all
from primos_ros.experience.setups import changed_parts
from primos_ros.learning import Strategy, learn
from primos_ros.model import PriMo

MODEL = taught_model()
LAG = 0.12  # so the demonstrations overstate a pour by up to 48 g


@pytest.fixture
def path(tmp_path):
    return tmp_path / "logs" / "rollouts.jsonl"


@pytest.fixture
def practised(path):
    backend = LoggedPour(MODEL, path, lag=LAG)
    for grams in (80, 120, 150, 120):
        backend.reset(backend.runs)
        backend.run(MODEL.alpha_for({"grams": grams}).alpha)
    return backend


def miss(experience, grams, **options):
    choice = experience.choose({"grams": grams}, **options)
    world = FormulaPour(experience.model, lag=LAG)
    return abs(world.expected(choice.alpha, choice.offset)["grams"] - grams)


def test_another_process_chooses_and_predicts_from_the_rollouts(practised, path):
    experience = Experience(MODEL, practised.setup, RolloutLog(path))
    assert miss(experience, 90) < 5 < 30 < miss(experience, 90, fresh=True)
    choice = experience.choose({"grams": 90})
    assert (choice.rollouts, choice.beyond_demonstrations) == (4, False)
    assert "Using 4 earlier rollouts" in choice.message
    forecast = experience.predict(choice.alpha)
    assert forecast.rollouts == 4
    assert forecast.predicted["grams"].mean == pytest.approx(90, abs=1)
    assert 2 < forecast.predicted["grams"].std < 10
    assert experience.choose({"grams": 400}).beyond_demonstrations


def test_a_target_that_the_first_movement_hit_can_be_chosen_afterwards(path):
    backend = LoggedPour(taught_model(weighed=False), path, scatter=0.0)
    grams = backend.expected([0, 0])["grams"] + 3
    with pytest.raises(NotFound, match="`primos learn` makes such rollouts"):
        backend.experience.choose({"grams": grams})
    assert learn(backend, {"grams": grams}).rollouts <= 4
    choice = backend.experience.choose({"grams": grams})
    assert backend.expected(choice.alpha)["grams"] == pytest.approx(grams, abs=4)


def test_rollouts_count_only_in_their_own_setup(practised, path):
    experience = Experience(MODEL, "where=robot", RolloutLog(path))
    assert experience.choose({"grams": 90}).rollouts == 0
    experience.setup = practised.setup
    assert experience.choose({"grams": 90}).rollouts == 4


def test_forgetting_starts_afresh_and_deletes_nothing(practised, path):
    Experience(MODEL, practised.setup, RolloutLog(path)).forget()
    assert practised.recall() == []
    practised.run([0, 0])
    assert (len(practised.recall()), len(practised.log.read())) == (1, 5)


def test_a_report_reaches_the_next_prediction(practised):
    alpha = practised.recall()[-1].alpha
    before = practised.experience.predict(alpha).predicted["grams"].mean
    for memory in practised.recall():
        practised.report(memory.id, {"grams": memory.outcomes["grams"] + 20})
    after = practised.experience.predict(alpha).predicted["grams"].mean
    assert after - before == pytest.approx(20, abs=2)


@pytest.mark.parametrize("record", [{"result": "STOPPED"}, {"altered": True}, {"id": ""}])
def test_only_plain_movements_that_ended_are_evidence(path, record):
    experience = Experience(MODEL, "a=b", RolloutLog(path))
    experience.ended({"id": "a", "result": "OK", "alpha": [0, 0], "outcomes": {"x": 1}} | record)
    assert experience.recall() == []


def test_rollouts_survive_a_refit_with_more_demonstrations(practised, path):
    demos = [*(m.taught.demonstrations(m.joint_names) for m in (MODEL, taught_model(1)))]
    refit = PriMo.fit(demos[1][:7] + demos[0], n_components=2, n_basis=12)
    experience = Experience(refit, practised.setup, RolloutLog(path))
    assert experience.choose({"grams": 90}).rollouts == 4
    assert miss(experience, 90) < 6


def test_the_rollouts_of_another_movement_are_not_carried_over(practised, path):
    demos = [type(demo)(demo.times, demo.positions, MODEL.joint_names) for demo in detours(right=0)]
    assert Experience(PriMo.fit(demos), practised.setup, RolloutLog(path)).recall() == []


def test_a_lost_copy_of_the_old_model_is_named(practised, path):
    (path.parent / "models" / f"{MODEL.id}.npz").write_bytes(b"cut")
    with pytest.warns(UserWarning, match=MODEL.id):
        assert Experience(taught_model(1), practised.setup, RolloutLog(path)).recall() == []


def test_a_learnt_offset_is_chosen_again(path):
    backend = LoggedPour(MODEL, path, bowl=(0.5, 0.15), bowl_radius=0.1)
    assert learn(backend, {"grams": 100}, strategy=Strategy(widen=True)).reached
    choice = Experience(MODEL, backend.setup, backend.log, {"spilt": 4}).choose({"grams": 100})
    outcomes = backend.expected(choice.alpha, choice.offset)
    assert outcomes["grams"] == pytest.approx(100, abs=8)
    assert outcomes["spilt"] < 4


def test_a_thousand_rollouts_with_absurd_ones_among_them_predict_well(path):
    rng, world = np.random.default_rng(0), FormulaPour(MODEL, lag=LAG)
    experience = Experience(MODEL, "a=b", log := RolloutLog(path))
    for number, alpha in enumerate(rng.normal(size=(1000, 2))):
        grams = world.expected(alpha)["grams"] + rng.normal(0, 3) if number % 90 else -5000
        record = {"id": str(number), "alpha": alpha.tolist(), "outcomes": {"grams": grams}}
        common = {"result": "OK", "setup": "a=b", "model_id": MODEL.id}
        log._append("rollout", record | common, sync=False)
    assert experience.choose({"grams": 60}).rollouts == 1000
    assert miss(experience, 60) < 2


@pytest.mark.parametrize(
    ("values", "far"),
    [
        ([50, 60, 70, -500], [3]),
        ([50, 60, 70, 110], []),
        ([50, -500, 60, 70, 55, 65, 52, 58, 61, 4000], [1, 9]),
        ([50, 60, 70, 55, 65, 52, 58, 61, 400, 410], []),
        ([50, 4000], []),
    ],
)
def test_a_far_reading_is_left_out_unless_the_next_one_agrees(values, far):
    assert np.flatnonzero(far_from_all(np.array(values, float), np.empty(0))).tolist() == far


def test_a_setup_names_the_part_that_changed():
    before = setup_name(where="robot", speed_scale=1, cup={"radius": np.array([0.03, 0.0])})
    assert before == setup_name(cup={"radius": [0.03, -0.0]}, speed_scale=1.0, where="robot")
    after = setup_name(where="robot", speed_scale=0.5, cup={"radius": [0.04, 0.0]})
    assert changed_parts(before, after) == ["cup", "speed_scale"]
