"""A task that is not pouring: the LWR strikes a puck, which should come to rest on a spot.

python examples/puck.py strikes    # writes twelve synthetic demonstrations
primos fit strikes -o puck.npz
primos learn --sim --model puck.npz --task examples/puck.py --target x=-0.6 y=-0.7 --tolerance 0.02
"""

import sys

import mujoco
import numpy as np

from primos_ros.demos import Demonstration
from primos_ros.demos.export import write_demonstrations
from primos_ros.motion import Robot

ROBOT = Robot.load("lwr")
PUCK = np.array([-0.665, -0.06])  # m: where it is laid down,
PLACING = 0.0005  # with this standard deviation

# Seen from above: a mallet that follows the flange, and a puck that slides on the table.
table = mujoco.MjModel.from_xml_string("""
<mujoco>
  <option timestep="0.002" cone="elliptic"/>
  <default><geom friction="0.1"/></default>
  <worldbody>
    <geom type="plane" size="2 2 0.1"/>
    <body pos="0 0 0.022">
      <joint type="slide" axis="1 0 0"/> <joint type="slide" axis="0 1 0"/>
      <geom type="capsule" size="0.04 0.05" mass="100" contype="2" conaffinity="0"/>
    </body>
    <body pos="0 0 0.01">
      <joint type="slide" axis="1 0 0"/> <joint type="slide" axis="0 1 0"/>
      <joint type="slide" axis="0 0 1"/>
      <geom type="sphere" size="0.04" pos="0 0 0.03" mass="0.1" conaffinity="3"/>
    </body>
  </worldbody>
</mujoco>""")
state = mujoco.MjData(table)


def reset(seed):
    """Lay the puck down by hand, so never at quite the same place."""
    mujoco.mj_resetData(table, state)
    state.qpos[2:4] = np.random.default_rng(seed).normal(PUCK, PLACING)
    return {}


def measure(trajectory, context):
    """Where the puck lies two seconds after the movement."""
    flange = ROBOT.kinematics.link_pose("right_arm_7_link", trajectory.positions)[:, :2, 3]
    times = np.arange(0, trajectory.times[-1], table.opt.timestep)
    path = np.column_stack([np.interp(times, trajectory.times, axis) for axis in flange.T])
    for position, velocity in zip(path, np.gradient(path, times, axis=0), strict=True):
        state.qpos[:2], state.qvel[:2] = position, velocity
        mujoco.mj_step(table, state)
    state.qvel[:2] = 0
    mujoco.mj_step(table, state, nstep=1000)
    return {"x": state.qpos[2], "y": state.qpos[3]}


def strikes(count, seed=0):
    """Sweeps about the base that vary in length and reach, and a little in every joint."""
    random, times = np.random.default_rng(seed), np.linspace(0, 1.2, 121)
    share = times[:, None] / times[-1]
    progress = share**3 * (10 - 15 * share + 6 * share**2)
    for number in range(count):
        sweep = np.eye(7)[0] * random.uniform(0.65, 1.0)
        reach = np.eye(7)[1] * random.uniform(-0.06, 0.06)
        wobble = np.sin(np.pi * progress) * random.normal(0, 0.01, 7)
        positions = ROBOT.home + reach + (progress - 0.4) * sweep + wobble
        yield Demonstration(times, positions, ROBOT.joint_names, name=f"synthetic_{number:02d}")


if __name__ == "__main__":
    write_demonstrations(list(strikes(12)), sys.argv[1])
