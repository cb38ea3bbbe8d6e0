"""The second opinion for arms with meshes or grippers. Pinocchio reads the description itself."""

from itertools import combinations

import numpy as np
import pinocchio

from primos_ros.motion.robot.meshes import Transform, coal

from .oracle import SIGHT, Oracle, View


def oracle_for(robot, joint_names):
    """MuJoCo's opinion where it is exact, which it is not for meshes."""
    plain = not robot.grippers and not any(shape.mesh for shape in robot.shapes)
    return (Oracle if plain else MeshOracle)(robot, joint_names)


class MeshOracle:
    """As `Oracle`, for a robot without a cup, by the distances between the meshes' triangles.

    Args:
        thorough: Whether Coal searches without a bound, which is slow.
    """

    def __init__(self, robot, joint_names, thorough=False):
        self.robot, self._names, self._thorough = robot, joint_names, thorough
        self._model = model = pinocchio.buildModelFromXML(robot.urdf)
        geometry = pinocchio.buildGeomFromUrdfString(model, robot.urdf, pinocchio.COLLISION)
        self._solids = [
            (model.frames[each.parentFrame].name, each.parentJoint, each.placement, each.geometry)
            for each in geometry.geometryObjects
        ]
        self._geometry, links = geometry, len(self._solids)  # it owns the solids
        self._solids += [
            (box.name, 0, pinocchio.SE3(box.pose), coal.Box(*box.size))
            for box in robot.scene.obstacles
        ]
        for *_, solid in self._solids:
            solid.computeLocalAABB()
        planned = {model.getJointId(name) for name in joint_names}
        # Links that cannot keep the promised 8 mm would hide every other distance.
        exempt = robot.ignored | {pair for pair, kept in robot.close.items() if kept < 0.008}
        self._pairs = []
        for (a, first), (b, second) in combinations(enumerate(self._solids), 2):
            between = set(model.supports[first[1]]) ^ set(model.supports[second[1]])
            neighbours = len(between) == 1 and b < links
            if between & planned and not neighbours and {first[0], second[0]} not in exempt:
                self._pairs.append((a, b))

    def view(self, positions, others=None):
        """Look at (K, d) poses of the planned joints, with the others at home or as given."""
        robot, zeros = self.robot, np.zeros(len(positions))
        standing = dict(zip(robot.joint_names, robot.home, strict=True))
        standing |= {name: joint.home for name, joint in robot.gripper_joints.items()}
        standing |= others or {}
        poses = (standing | dict(zip(self._names, pose, strict=True)) for pose in positions)
        return View(np.array([self._distance(pose) for pose in poses]), zeros, zeros)

    def _distance(self, pose):
        model, data, step = self._model, self._model.createData(), np.zeros(self._model.nv)
        for name, joint in zip(model.names[1:], model.joints[1:], strict=True):
            leader, gain, offset = self.robot.joints[name].mimic or (name, 1, 0)
            step[joint.idx_v] = gain * pose[leader] + offset
        q = pinocchio.integrate(model, pinocchio.neutral(model), step)
        pinocchio.forwardKinematics(model, data, q)
        placed = [data.oMi[joint] * placement for _, joint, placement, _ in self._solids]
        transforms = [Transform(each.rotation, each.translation) for each in placed]
        solids = [solid for *_, solid in self._solids]
        centres = [each.act(solid.aabb_center) for each, solid in zip(placed, solids, strict=True)]
        least, request = SIGHT, coal.DistanceRequest()
        for a, b in self._pairs:
            apart = np.linalg.norm(centres[a] - centres[b])
            if least > 0 and apart - solids[a].aabb_radius - solids[b].aabb_radius < least:
                result = coal.DistanceResult()
                if not self._thorough:
                    result.min_distance = least
                coal.distance(solids[a], transforms[a], solids[b], transforms[b], request, result)
                least = min(least, result.min_distance)
        return least
