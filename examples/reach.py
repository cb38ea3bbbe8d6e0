"""A task for the LWR: where its flange ends up, and how high it passes."""

from primos_ros.motion import Robot

robot = Robot.load("lwr")


def measure(trajectory, context):
    path = robot.kinematics.link_pose("right_arm_7_link", trajectory.positions)[:, :3, 3]
    return {"x": path[-1, 0], "y": path[-1, 1], "z": path[-1, 2], "height": path[:, 2].max()}
