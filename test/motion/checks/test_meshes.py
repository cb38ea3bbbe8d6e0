import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.arms import paddle, write_boxes

from benchmarks.safety.mesh_oracle import MeshOracle
from benchmarks.safety.scenarios import through
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner
from primos_ros.motion.checks.distances import Distances
from primos_ros.motion.robot.meshes import load_mesh
from primos_ros.motion.robot.shapes import Shape

JOINTS = ("swing", "lift")
COLLADA = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="millimeter" meter="0.001"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
  <source id="p"><float_array id="a" count="9">0 0 0 300 0 0 0 0 100</float_array>
    <technique_common><accessor source="#a" count="3" stride="3"><param name="X" type="float"/>
    <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common>
  </source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


@pytest.fixture(scope="module")
def swings():
    ends = np.linspace(1.8, 2.2, 4)
    return PriMo.fit([through(np.array([[0, 0], [end, 0]]), [0, 2], JOINTS) for end in ends], 1)


def test_a_blade_may_pass_between_the_prongs_of_a_fork(tmp_path, swings, judge):
    planner = Planner(paddle(tmp_path, gap=0.011), swings)
    assert judge(planner, planner.plan([0], [0, 0]), np.zeros(2)) == []
    assert planner.distances([1, 0], within=0.02) == {("base", "fork"): pytest.approx(0.011)}
    copied = pickle.loads(pickle.dumps(planner))
    assert copied.distances([1, 0], within=0.02) == planner.distances([1, 0], within=0.02)


def test_prongs_that_pass_too_near_are_refused_with_their_true_distance(tmp_path, swings):
    with pytest.raises(UnsafeMotion, match="come too close") as caught:
        Planner(paddle(tmp_path, gap=0.0075), swings).plan([0], [0, 0])
    assert 0.0075 - 1e-6 < caught.value.value < 0.01


def test_distances_agree_with_an_unbounded_search_of_the_triangles(tmp_path, swings):
    robot = paddle(tmp_path, gap=0.02)
    poses = np.random.default_rng(0).uniform([0.8, -0.1], [1.2, 0.1], (150, 2))
    planner, exact = Planner(robot, swings), MeshOracle(robot, JOINTS, thorough=True).view(poses)
    ours = [min(planner.distances(pose, within=0.025).values(), default=0.025) for pose in poses]
    assert np.clip(ours, 0, 1) == pytest.approx(exact.distance.clip(0, 1), abs=1e-6)
    assert ((exact.distance > 0) & (exact.distance < 0.02)).sum() > 30


def test_a_bound_shared_along_a_path_never_exceeds_the_distance(tmp_path):
    fork = next(shape for shape in paddle(tmp_path, gap=0.02).shapes if shape.name == "fork")
    distances = Distances([fork, Shape("ball", "sphere", np.full(3, 0.02), np.eye(4))])
    random, count = np.random.default_rng(0), 1500
    poses = np.tile(np.eye(4), (2, count, 1, 1))
    poses[0, :, :3, :3] = Rotation.from_rotvec(
        random.normal(0, 0.02, (count, 3)).cumsum(0)
    ).as_matrix()
    poses[1, :, :3, 3] = 0.08 * np.sin(random.normal(0, 0.03, (count, 3)).cumsum(0))
    a, b, needed = np.zeros(count, int), np.ones(count, int), np.full(count, 0.01)
    widths = distances.widths(a, poses[0], b, poses[1], needed, 3 * needed, False)
    exact = np.array(
        [distances.exact(0, first, 1, second) for first, second in zip(*poses, strict=True)]
    )
    near = (exact > 0) & (exact < 0.01)
    assert near.sum() > 20
    assert (widths <= exact.clip(min=0) + 1e-6).all()
    assert widths[near] == pytest.approx(exact[near], abs=1e-6)


def test_a_collada_file_keeps_its_unit_and_its_z_axis(tmp_path):
    (file := tmp_path / "flat.dae").write_text(COLLADA)
    mesh = load_mesh(file, (2.0, 1.0, 1.0))
    corners = mesh.hull[0] @ mesh.box[:3, :3].T + mesh.box[:3, 3]
    assert np.ptp(corners, axis=0) == pytest.approx([0.6, 0, 0.1], abs=1e-4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_text("version https://git-lfs"), "fork cannot be checked"),
        (lambda file: write_boxes(file, [[[0, 0, 0], [300, 40, 40]]]), "drawn in millimetres"),
    ],
)
def test_a_mesh_that_cannot_be_right_is_refused(tmp_path, spoil, message):
    robot = paddle(tmp_path, gap=0.02)
    spoil(tmp_path / "fork.obj")
    with pytest.raises(InvalidInput, match=message):
        robot.load(tmp_path / "paddle.yaml")
