import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.safety.oracle import Oracle
from benchmarks.safety.scenarios import darias_pours, holding, robot_from, through
from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner
from primos_ros.motion.checks.distances import Distances
from primos_ros.motion.robot.shapes import Shape

ZERO = np.zeros(3)


def refusal(robot, poses, names=None, **arguments):
    """Why the movement through these poses is refused; None if it is not."""
    poses, names = np.array(poses, dtype=float), names or robot.joint_names[: len(poses[0])]
    times = np.arange(len(poses), dtype=float)
    demos = [through(poses + shift, times, names) for shift in (-1e-4, 0, 1e-4)]
    try:
        Planner(robot, PriMo.fit(demos, 1, trim=False)).plan([0], poses[0], **arguments)
    except UnsafeMotion as error:
        return error
    return None


@pytest.mark.parametrize(
    ("mouth", "obstacle"), [([0.62, -0.45, 0.86], "table"), ([0.65, -0.125, 0.95], "bowl")]
)
def test_the_cup_is_kept_from_table_and_bowl(darias, home, mouth, obstacle):
    low, above = (holding(darias, np.add(mouth, [0, 0, up]), 0, home) for up in (0, 0.15))
    assert refusal(darias, [home, above, home]) is None
    error = refusal(darias, [home, above, low, above])
    assert f"cup would collide with {obstacle}" in str(error)
    assert (error.subject, error.bound) == ("cup", 0.01)
    assert error.time == pytest.approx(2, abs=0.5)


def test_the_cup_may_dip_into_the_bowl(darias, home):
    above, dipped = (holding(darias, [0.65, 0, z], 0, home) for z in (1.05, 0.965))
    assert darias.kinematics.cup_pose(np.r_[dipped, -home])[2, 3] < 0.886
    assert refusal(darias, [home, above, dipped, above]) is None


@pytest.mark.parametrize(
    ("pose", "message"),
    [
        ([0, 2, 0, -2, 0, 0, 0], "torso"),
        ([0, 0, 0, 0, 0, 2.05, 0], "L_palm would collide with L_5_link"),
    ],
)
def test_an_arm_is_kept_from_the_torso_and_from_itself(darias, pose, message):
    left = darias.arms["left"].joint_names
    assert Oracle(darias, left).view([pose]).distance[0] < 0.008
    assert message in str(refusal(darias, [np.zeros(7), pose], left))


def test_the_other_arm_counts_where_it_stands(pouring, darias, home):
    reaching = -holding(darias, [0.65, 0, 1.05], 0, home)
    others = dict(zip(darias.arms["left"].joint_names, reaching, strict=True))
    pouring.plan(ZERO, home)
    with pytest.raises(UnsafeMotion, match="L_"):
        pouring.plan(ZERO, home, others=others)


def test_the_other_arm_counts_as_it_moves(darias, home):
    middle = holding(darias, [0.65, 0, 1.1], 0, home)
    rest, right, left = np.r_[home, -home], np.r_[middle, -home], np.r_[home, -middle]
    assert refusal(darias, [rest, right, rest, left]) is None
    assert "L_" in str(refusal(darias, [rest, np.r_[middle, -middle]]))


def test_nothing_slips_between_samples(tmp_path):
    """A needle swung fast at 2 m passes a speck; the swing's samples are decimetres apart."""
    (tmp_path / "needle.urdf").write_text(
        """<robot name="needle"><link name="base"/>
        <link name="tip"><collision><origin xyz="2 0 0"/>
          <geometry><sphere radius="0.001"/></geometry></collision></link>
        <joint name="swing" type="revolute"><parent link="base"/><child link="tip"/>
          <axis xyz="0 0 1"/><limit lower="-3" upper="3" velocity="9"/></joint></robot>"""
    )
    for angle in np.random.default_rng(0).uniform(-2, 2, 8):
        for height, refused in ((0.009, True), (0.0115, False)):
            robot = robot_from(f"""
                urdf: {tmp_path / "needle.urdf"}
                arms: {{arm: {{controller: c, joints: [swing]}}}}
                home: {{swing: 0}}
                scene:
                  boxes:
                    speck:
                      xyz: [{2 * np.cos(angle)}, {2 * np.sin(angle)}, {height}]
                      size: [1e-4, 1e-4, 1e-4]""")
            assert ("speck" in str(refusal(robot, [[-2.5], [2.5]]))) == refused


def test_a_floor_and_ignored_pairs_come_from_the_yaml(lwr):
    bow = [lwr.home, [0, 2, 0, 0, 0, 0, 0]]
    floor = "extends: lwr\nscene: {floor: 0}\n"
    ignore = f"ignore: {[['floor', f'right_arm_{k}_link'] for k in (4, 5, 6)]}"
    assert refusal(lwr, bow) is None
    assert "collide with floor" in str(refusal(robot_from(floor), bow))
    assert refusal(robot_from(floor + ignore), bow) is None


def test_the_cup_tips_only_over_the_bowl(home):
    moved = robot_from(
        "extends: darias\nscene: {bowl: {xyz: [0.65, 0.3, 0.8], radius: 0.12, height: 0.06}}"
    )
    with pytest.raises(UnsafeMotion, match=r"cup would tilt by .* off the bowl") as caught:
        Planner(moved, darias_pours()).plan(ZERO, home)
    assert caught.value.value > caught.value.bound == np.radians(45)
    with pytest.raises(UnsafeMotion, match="the scene has no bowl"):
        Planner(robot_from("extends: darias\nscene: {bowl: null}"), darias_pours()).plan(ZERO, home)


def test_the_quick_bound_never_exceeds_the_exact_distance():
    random, count = np.random.default_rng(0), 3000
    shapes = [
        Shape("", kind, random.uniform(0.01, 0.5, 3)[same], np.eye(4))
        for kind, same in (("box", [0, 1, 2]), ("cylinder", [0, 0, 2]), ("sphere", [0, 0, 0])) * 4
    ]
    poses = np.tile(np.eye(4), (2 * count, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(random.normal(size=(2 * count, 4))).as_matrix()
    poses[:, :3, 3] = random.normal(0, 0.2, (2 * count, 3))
    a, b = random.integers(len(shapes), size=(2, count))
    distances, arguments = Distances(shapes), (a, poses[:count], b, poses[count:])
    exact = np.array([distances.exact(*row) for row in zip(*arguments, strict=True)])
    quick = distances.at_least(*arguments)
    assert (quick <= np.maximum(exact, 0) + 1e-6).all()
    assert np.median((exact - quick)[exact > 0]) < 0.005
