"""The report's view of a robot, and its word on what the planner refuses."""

import shlex

import numpy as np
import pytest
from support.pouring import DARIAS, pouring_model
from support.sketches import sketches

from primos_ros.cli.main import main
from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner

TRACE = "name => ['x', 'y', 'z'].map(k => view.data.find(trace => trace.name === name)[k])"


def accepted(planner, alpha):
    try:
        planner.plan(alpha, planner.start_of(alpha))
    except UnsafeMotion:
        return False
    return True


@pytest.mark.timeout(400)
def test_the_page_plays_the_robot_and_knows_what_the_planner_refuses(tmp_path, visit):
    """In one test, since a browser without a graphics card takes seconds to draw the scene."""
    model, file = pouring_model(), tmp_path / "report.html"
    model.save(tmp_path / "m.npz")
    assert main(["report", str(tmp_path / "m.npz"), "-o", str(file)]) == 0
    alpha = model.alphas[0].round(3)
    page = visit(file, width=500, address=f"#alpha={','.join(map(str, alpha))}")
    page.locator("#view canvas").first.scroll_into_view_if_needed()
    page.wait_for_function("() => clock.value === '0.0 s'")
    assert "The planner accepts it" in page.inner_text("#verdict")
    assert main(shlex.split(page.inner_text("#command"))[1:]) == 0

    def trace(name):
        return np.array(page.evaluate(TRACE, name), dtype=float).T

    poses = model.basis(np.linspace(0, 1, 101)) @ model.weights(alpha).T
    (way,) = DARIAS.tool_path(model.joint_names, poses).values()
    np.testing.assert_allclose(trace("chosen")[:-1], way, atol=1e-4)
    assert len(trace("demonstrations")) == 102 * len(model.alphas)
    assert trace("bowl")[:, 2].max() == pytest.approx(DARIAS.scene.bowl.rim[2], abs=1e-3)

    page.fill("#progress", "0.5")
    page.wait_for_function("() => clock.value !== '0.0 s'")
    pose = dict(zip(model.joint_names, model.decode(alpha, 3).positions[1], strict=True))
    cup = DARIAS.kinematics.cup_pose(DARIAS.pose(pose))
    heights = (trace("cup") - cup[:3, 3]) @ cup[:3, 2]
    ends = (-DARIAS.cup.wall, DARIAS.cup.height)
    assert (heights.min(), heights.max()) == pytest.approx(ends, abs=1e-3)

    planner = Planner(DARIAS, model)
    alphas = np.random.default_rng(1).uniform(-3, 3, (200, model.n_components))
    truth = np.array([accepted(planner, each) for each in alphas])
    said = np.array(page.evaluate("all => all.map(a => verdictOn(a).kind)", alphas.tolist()))
    assert np.mean(said[truth] == "fine") > 0.9
    assert np.mean(said[~truth] == "refused") > 0.6

    page.click("#play")
    page.wait_for_function("() => progress.value !== '0.5'")


def test_a_robot_without_the_models_joints_is_refused(tmp_path, capsys):
    PriMo.fit(sketches(3)).save(tmp_path / "m.npz")
    words = [str(tmp_path / "m.npz"), "--robot", "lwr", "-o", str(tmp_path / "r.html")]
    assert main(["report", *words]) == 1
    assert "not joints of the robot" in capsys.readouterr().err
