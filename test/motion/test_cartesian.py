"""Cartesian via-points, judged by Pinocchio's kinematics."""

from functools import cache

import numpy as np
import pinocchio
import pytest
from support.pouring import DARIAS, pouring_model

from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.motion import Planner
from primos_ros.motion.cartesian import LinkTarget, through

PHASES = np.linspace(0, 1, 41)


@pytest.fixture(scope="module")
def planner():
    return Planner(DARIAS, pouring_model())


@pytest.fixture
def alpha(planner):
    return np.full(planner.model.n_components, 0.3)


@cache
def reference():
    return pinocchio.buildModelFromXML(DARIAS.urdf)


def poses(link, alpha, offset, phases):
    model, arm = pouring_model(), reference()
    data, found = arm.createData(), []
    for positions in model.basis(np.array(phases)) @ model.weights(alpha, offset).T:
        q = pinocchio.neutral(arm)
        q[[arm.joints[arm.getJointId(name)].idx_q for name in model.joint_names]] = positions
        pinocchio.framesForwardKinematics(arm, data, q)
        frame = data.oMf[arm.getFrameId(DARIAS.cup.link if link == "cup" else link)].homogeneous
        found.append(frame @ DARIAS.cup.pose if link == "cup" else frame.copy())
    return np.array(found)


def moved(link, alpha, phase, by):
    return LinkTarget(link, phase, poses(link, alpha, None, [phase])[0, :3, 3] + by)


def test_links_pass_their_via_points_and_the_pour_and_both_ends_stay(planner, alpha):
    vias = [
        moved("cup", alpha, 0.15, (0, 0, 0.12)),
        moved("R_6_link", alpha, 0.85, (-0.08, 0, 0.05)),
    ]
    offset = through(planner, alpha, vias)
    for link, phase, position in vias:
        np.testing.assert_allclose(
            poses(link, alpha, offset, [phase])[0, :3, 3], position, atol=1e-3
        )
    before, after = (poses("cup", alpha, each, PHASES) for each in (None, offset))
    tilts = np.arccos([before[:, 2, 2].clip(max=1), after[:, 2, 2].clip(max=1)])
    kept = (tilts[0] > 1) | (PHASES % 1 == 0)
    np.testing.assert_allclose(after[kept, :3, 3], before[kept, :3, 3], atol=4e-3)
    np.testing.assert_allclose(*tilts, atol=np.radians(4))
    assert planner.plan(alpha, DARIAS.home[:7], offset=offset).movement_slowing == 1


def test_via_points_at_an_end_and_on_top_of_an_offset(planner, alpha):
    first = through(planner, alpha, [moved("cup", alpha, 1.0, (0, 0.05, 0.1))])
    both = through(planner, alpha, [moved("cup", alpha, 0.0, (0.05, 0, 0))], offset=first)
    change = poses("cup", alpha, both, [0, 1]) - poses("cup", alpha, None, [0, 1])
    np.testing.assert_allclose(change[:, :3, 3], [(0.05, 0, 0), (0, 0.05, 0.1)], atol=3e-3)


def test_a_via_point_in_the_table_is_refused_by_the_planner(planner, alpha):
    offset = through(planner, alpha, [LinkTarget("cup", 0.1, (0.5, -0.4, 0.79))])
    with pytest.raises(UnsafeMotion, match="table"):
        planner.plan(alpha, DARIAS.home[:7], offset=offset)


@pytest.mark.parametrize(
    ("vias", "error", "message"),
    [
        ([("cup", 0.2, (2, 0, 1))], UnsafeMotion, "cup at phase 0.2 is out of reach"),
        ([("cup", 0.2, (0.6, -0.2, z)) for z in (1, 1.1)], UnsafeMotion, "contradicts"),
        ([("nose", 0.2, (0, 0, 1))], InvalidInput, "no link named 'nose'"),
        ([("L_grip", 0.2, (0, 0, 1))], InvalidInput, "No joint of the model moves L_grip"),
        ([("cup", np.nan, (0, 0, 1))], InvalidInput, "phase must be from 0 to 1"),
        ([("cup", 0.2, (0, np.inf, 1))], InvalidInput, "not finite"),
        ([("cup", 0.2, (600, 0, 1000))], InvalidInput, "in metres"),
        ([("cup", 0.2, (0, 0, 1))] * 33, InvalidInput, "1 to 32"),
    ],
)
def test_via_points_that_cannot_be_met_are_refused(planner, alpha, vias, error, message):
    with pytest.raises(error, match=message):
        through(planner, alpha, [LinkTarget(*via) for via in vias])
