"""Watch synthetic pours in MuJoCo's window, or film one.

python examples/watch_pour.py
MUJOCO_GL=egl python examples/watch_pour.py --video pour.gif
"""

import argparse
from contextlib import closing

from primos_ros.motion import Robot
from primos_ros.sim.teacher import scripted_pours
from primos_ros.sim.viewing import Film, Viewer
from primos_ros.sim.world import World

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--video", metavar="FILE", help="write a .gif, .webp or .png instead")
video = parser.parse_args().video

robot = Robot.load("darias")
world = World(robot)
with closing(Film(world) if video else Viewer(world)) as watcher:
    for pour in scripted_pours(robot, 1 if video else 3):
        world.reset()
        world.follow(pour)
        print(f"{world.scale_grams:g} g in the bowl, {world.spilt_grams:g} g spilt")
if video:
    watcher.save(video)
