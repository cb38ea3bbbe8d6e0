"""The fitter's services, against the same model fitted in this process."""

import numpy as np
import pytest
from primos_ros.msg import Outcome, Status
from support.lwr import JOINTS, REACH, START, lwr_swings

from primos_ros.demos import Demonstration
from primos_ros.demos.store.data_dir import Store
from primos_ros.model import PriMo
from primos_ros.nodes.common.local_system import LocalSystem


@pytest.fixture(scope="module")
def fitter(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        store = Store(system.data_dir)
        for demo in lwr_swings():
            store.add("swings", demo)
        store.add("single", lwr_swings()[0])
        system.start("fitter")
        client = system.client()
        yield client, store, client.call("fitter/fit", dataset="swings", n_components=2)


def test_fit_stores_and_reports_the_model_that_python_would_fit(fitter):
    _, store, fitted = fitter
    model = PriMo.fit(store.load("swings"), n_components=2)
    assert fitted.model_id == PriMo.load(store.model_path("swings")).id
    assert (fitted.n_demonstrations, fitted.n_components, fitted.joint_names) == (8, 2, JOINTS)
    assert np.allclose(fitted.explained_variance, model.explained_variance)
    assert fitted.rmse == pytest.approx(model.summary()["rmse"])


def test_decoding_a_stored_demonstrations_alpha_gives_it_back(fitter):
    client, store, _ = fitter
    alpha = client.call(
        "fitter/encode", model="swings", dataset="swings", demonstration="demo_0008"
    ).alpha
    decoded = client.call("fitter/decode", model="swings", alpha=alpha)
    peak = np.max([point.positions[0] for point in decoded.trajectory.points])
    assert peak == pytest.approx(START[0] + 1.2 * REACH[0], abs=0.02)
    assert decoded.predicted[0].mean == pytest.approx(120, abs=3)
    again = client.call("fitter/encode", model="swings", trajectory=decoded.trajectory).alpha
    model = PriMo.load(store.model_path("swings"))
    path = model.decode(alpha, n_samples=200)
    expected = model.encode(Demonstration(path.times, path.positions, path.joint_names))
    assert list(again) == pytest.approx(expected, abs=1e-5)


def test_a_target_beyond_the_demonstrations_says_so(fitter):
    decoded = fitter[0].call(
        "fitter/decode", model="swings", target=[Outcome(name="grams", value=300.0)]
    )
    assert decoded.beyond_demonstrations
    assert "beyond" in decoded.status.message


def test_a_stored_context_conditions_the_decoded_movement_and_its_prediction(fitter):
    client, store, _ = fitter
    for demo, fill in zip(lwr_swings(), [0, 30, 10, 20] * 2, strict=True):
        outcomes, context = {"grams": demo.outcomes["grams"] + fill}, {"fill": fill}
        store.add("fills", Demonstration(demo.times, demo.positions, JOINTS, outcomes, "", context))
    assert "Context: fill" in client.call("fitter/fit", dataset="fills").status.message
    target, context = Outcome(name="grams", value=115.0), Outcome(name="fill", value=25.0)
    decoded = client.call("fitter/decode", model="fills", target=[target], context=[context])
    peak = np.max([point.positions[0] for point in decoded.trajectory.points])
    assert peak == pytest.approx(START[0] + 0.9 * REACH[0], abs=0.03)
    assert decoded.predicted[0].mean == pytest.approx(115, abs=1)


def test_a_model_is_replaced_only_on_request_and_then_has_another_id(fitter):
    client = fitter[0]
    first = client.call("fitter/fit", dataset="swings", model="twice", n_components=1)
    client.call("fitter/decode", model="twice", alpha=[0.0])
    refused = client.call("fitter/fit", check=False, dataset="swings", model="twice")
    assert refused.status.code == Status.ALREADY_EXISTS
    client.call("fitter/fit", dataset="swings", model="twice", n_components=2, overwrite=True)
    stale = client.call(
        "fitter/decode", check=False, model="twice", model_id=first.model_id, alpha=[0.0]
    )
    assert stale.status.code == Status.MODEL_MISMATCH


@pytest.mark.parametrize(
    ("service", "fields", "cause"),
    [
        ("fit", {"dataset": "single"}, "at least 2"),
        ("fit", {"dataset": "absent"}, "swings"),
        ("fit", {"dataset": "swings", "model": "../out"}, "not a path"),
        ("fit", {"dataset": "swings", "model": "m", "n_components": 8}, "7"),
        ("fit", {"dataset": "swings", "model": "m", "n_basis": 10**9}, "n_basis"),
        ("encode", {"model": "swings"}, "either"),
        ("encode", {"model": "swings", "dataset": "swings", "demonstration": "x"}, "demo_0001"),
        ("decode", {"model": "swings", "alpha": [0.0]}, "2"),
        ("decode", {"model": "swings", "alpha": [0.0, 0.0], "n_samples": 10**9}, "10000"),
    ],
)
def test_a_bad_request_is_refused_by_its_cause(fitter, service, fields, cause):
    status = fitter[0].call(f"fitter/{service}", check=False, **fields).status
    assert status.code in (Status.INVALID_REQUEST, Status.NOT_FOUND)
    assert cause in status.message
