from pathlib import Path

import numpy as np
import pinocchio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from benchmarks.safety.scenarios import robot_from
from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.motion.robot.shapes import make_pose, rpy_of

SAMPLE = Path(__file__).with_name("robot_v1.yaml")


def random_poses(robot, count=30):
    limits = robot.limits()
    return np.random.default_rng(0).uniform(limits.lower, limits.upper, (count, len(robot.home)))


def pinocchio_poses(model, names, poses, link):
    data, q = model.createData(), pinocchio.neutral(model)
    for pose in poses:
        q[[model.joints[model.getJointId(name)].idx_q for name in names]] = pose
        pinocchio.framesForwardKinematics(model, data, q)
        yield data.oMf[model.getFrameId(link)].homogeneous


@pytest.mark.parametrize("link", ["R_4_link", "right_endeffector_link", "left_endeffector_link"])
def test_darias_matches_its_published_description(darias, shared_data, link):
    model, poses = (
        pinocchio.buildModelFromUrdf(str(shared_data / "darias.urdf")),
        random_poses(darias),
    )
    published = np.array(list(pinocchio_poses(model, darias.joint_names, poses, link)))
    assert darias.kinematics.link_pose(link, poses) == pytest.approx(published, abs=1e-5)
    at = [model.joints[model.getJointId(name)].idx_q for name in darias.joint_names]
    assert darias.limits().lower == pytest.approx(model.lowerPositionLimit[at], abs=1e-5)
    assert darias.limits().upper == pytest.approx(model.upperPositionLimit[at], abs=1e-5)
    assert darias.limits().velocity == pytest.approx(model.velocityLimit[at])


def test_the_lwr_puts_its_flange_where_the_real_one_reported_it(lwr, shared_data):
    with AnyReader([min((shared_data / "lwr-pour").glob("*.bag"))]) as bag:
        topics = {"/KUKA/joint_states": [], "/KUKA/Pose": []}
        for source, _, raw in bag.messages([c for c in bag.connections if c.topic in topics]):
            topics[source.topic].append(bag.deserialize(raw, source.msgtype))
    states, poses = topics.values()
    assert tuple(states[0].name) == lwr.joint_names
    ours = lwr.kinematics.link_pose("right_arm_7_link", [state.position for state in states])
    theirs = [[p.pose.position.x, p.pose.position.y, p.pose.position.z] for p in poses]
    assert np.median(np.linalg.norm(ours[:, :3, 3] - theirs, axis=1)) < 1e-3


def test_kinematics_agree_with_pinocchio_on_the_same_description(darias):
    model, poses = pinocchio.buildModelFromXML(darias.urdf), random_poses(darias)
    reference = np.array(list(pinocchio_poses(model, darias.joint_names, poses, "R_grip")))
    assert darias.kinematics.link_pose("R_grip", poses) == pytest.approx(reference, abs=1e-9)
    nudged = darias.kinematics.link_pose("R_grip", poses[0] + 1e-7 * np.eye(14))
    slopes = (nudged - reference[0])[:, :3, 3].T / 1e-7
    assert darias.kinematics.jacobian("R_grip", poses[0])[:3] == pytest.approx(slopes, abs=1e-5)


def test_no_point_moves_faster_than_its_levers_allow(darias):
    kinematics, point, poses = darias.kinematics, [0.1, -0.2, 0.3], random_poses(darias, 3000)
    body, link = kinematics.locate("R_grip")
    levers = kinematics.levers(body, (link @ np.append(point, 1))[:3], 0.0)
    speeds = np.linalg.norm(kinematics.jacobian("R_grip", poses, point)[:, :3], axis=1).max(axis=0)
    assert (speeds <= levers + 1e-12).all()
    assert (speeds >= 0.6 * levers).all()


@given(st.tuples(*[st.floats(-4, 4) | st.sampled_from([np.pi / 2, -np.pi / 2])] * 3))
def test_roll_pitch_and_yaw_give_the_same_pose_back(rpy):
    assert make_pose(rpy=rpy_of(make_pose(rpy=rpy))) == pytest.approx(make_pose(rpy=rpy), abs=1e-9)


def test_darias_holds_its_cup_upright_at_home(darias):
    assert darias.kinematics.cup_tilt(darias.home) < 1e-3
    path = darias.tool_path(["R_WAA"], np.array([[1.0], [2.0]]))
    assert list(path) == ["right"]
    assert path["right"][0] == pytest.approx(darias.kinematics.cup_pose(darias.home)[:3, 3])


def test_a_users_yaml_extends_a_built_in_robot(darias):
    robot = Robot.load(SAMPLE)
    assert robot.joint_names == ("lwr_a1_joint", *darias.joint_names[1:])
    assert robot.arms["right"].joint_names[0] == "lwr_a1_joint"
    assert "R_SFE" not in robot.urdf
    elbow = robot.limits(["L_EB"])
    values = [*elbow.lower, *elbow.upper, *elbow.velocity, *elbow.acceleration, elbow.margin]
    assert values == pytest.approx([0.5, np.radians(120), 1, 4, 0.05])
    assert [shape.name for shape in robot.scene.obstacles] == ["table", "camera"]
    assert (robot.cup.height, robot.scene.clearance, robot.scene_measured) == (0.1, 0.015, True)


@pytest.mark.parametrize(
    ("text", "measured"),
    [
        ("", False),
        ("scene:", False),
        ("scene: {table: null, bowl: null}", False),
        ("cup: null\nscene: {table: null, bowl: null}", True),
        ("cup: null\nscene: {table: null, bowl: null}\nguessed: [torso]", False),
    ],
)
def test_only_the_users_own_word_counts_as_measured(darias, text, measured):
    robot = robot_from(f"extends: darias\n{text}")
    assert not darias.scene_measured
    assert robot.scene_measured == measured
    assert bool(robot.caveats) != measured
    assert (robot.scene.table is None) == ("table" in text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2", "needs a newer primos_ros"),
        ("sceen: {}", "sceen is unknown. Valid here: .*scene"),
        (
            "scene: {boxes: {a: {xyz: [0, 0, 0], sise: [1, 1, 1]}}}",
            r"scene\.boxes\.a\.sise is unknown",
        ),
        ("scene: {boxes: {a: {}, a: {}}}", r"a is given twice \(line 2\)"),
        ("scene: {boxes: {torso: {xyz: [0, 0, 0], size: [1, 1, 1]}}}", "names a part of the robot"),
        ("scene: {boxes: [1]}", "must be a mapping"),
        ("scene: {table: {xyz: [700, 0, 400], size: [1, 1, 1]}}", "in metres"),
        ("scene: {table: {xyz: [0,7, 0, 0,4], size: [1, 1, 1]}}", "a list of three numbers"),
        ("scene: {table: {xyz: [0, 0, .nan], size: [1, 1, 1]}}", "must be a number"),
        ("scene: {table: {xyz: [0, 0, 0], size: [1, -1, 1]}}", r"size\.1 must be from"),
        ("scene: {table: {size: [1, 1, 1]}}", r"table\.xyz is missing"),
        ("scene:\n  table:", r"table\.size is missing"),
        ("scene: {clearance: no}", "must be a number, not False"),
        ("cup: {height: 0.1}", r"cup\.link is missing"),
        ("cup: {link: R_grip, carrying_tilt: 30}", "radians"),
        ("limits: {joints: {R_EB: {upper: 2.5}}}", "must be from -2.094 to 2.094"),
        ("limits: {joints: {R_EB: {velocity: 9}}}", "must be from 0.01 to 2.269"),
        ("limits: {joints: {R_EB: {lower: 1, upper: -1}}}", "has no room"),
        ("limits: {joints: {elbow: {}}}", "elbow is unknown"),
        ("home: {R_EB: -90}", r"home\.R_EB must be from"),
        ("arms: {a: {controller: c, joints: [R_EB, R_EB]}}", "listed twice"),
        ("arms: {a: {controller: c, joints: [R_EB]}}", r"locked\.\w+ is missing"),
        ("joint_names: {R_EB: R_WR}", "two joints the same name"),
        ("ignore: [[cup, tabel]]", "must be one of .*table"),
        ("urdf: absent.urdf", "Cannot read the robot description"),
        ("a: [", "as YAML"),
        ("cup: !!python/name:math.pi", "as YAML"),
    ],
)
def test_a_wrong_yaml_is_refused_by_key(text, message):
    with pytest.raises(InvalidInput, match=message):
        robot_from(f"extends: darias\n{text}")


def test_unknown_robots_circles_and_descriptions_are_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"no robot named 'kuka'. Available: darias, lwr"):
        Robot.load("kuka")
    with pytest.raises(InvalidInput, match="leads in a circle"):
        robot_from("extends: robot.yaml")
    (tmp_path / "arm.urdf").write_text('<robot name="a: b">\n<link/>: :</robot>')
    with pytest.raises(InvalidInput, match="primos robot init"):
        Robot.load(tmp_path / "arm.urdf")
