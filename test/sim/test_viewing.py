"""Video and the viewer. MuJoCo picks its OpenGL on import, so each case is a process."""

import ctypes.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples" / "watch_pour.py"
SMALL_FILM = """
import sys
from primos_ros.motion import Robot
from primos_ros.sim.teacher import scripted_pours
from primos_ros.sim.viewing import Film
from primos_ros.sim.world import World
world = World(Robot.load("darias"))
film = Film(world, 160, 120)
world.follow(scripted_pours(world.robot, 1)[0])
film.close()
film.save(sys.argv[1])
print(world.time)
"""
headless = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a screen")


def python(*arguments, **variables):
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "MUJOCO_GL")
    environment = {name: value for name, value in os.environ.items() if name not in screens}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True)


@pytest.mark.skipif(not ctypes.util.find_library("OSMesa"), reason="needs the package libosmesa6")
def test_a_video_runs_in_real_time_and_ends_with_pearls_in_the_bowl(tmp_path):
    done = python("-c", SMALL_FILM, tmp_path / "pour.png", MUJOCO_GL="osmesa")
    assert done.returncode == 0, done.stderr
    seconds, pearls = 0, []
    with Image.open(tmp_path / "pour.png") as video:
        for frame in range(video.n_frames):
            video.seek(frame)
            seconds += video.info["duration"] / 1000
            lower_right = np.asarray(video.convert("RGB"))[70:, 80:]
            pearls.append((lower_right.min(axis=2) > 170).sum())
    assert seconds == pytest.approx(float(done.stdout), abs=0.1)
    assert pearls[-1] > pearls[0] + 20


@headless
@pytest.mark.parametrize(
    ("options", "advice"), [((), "needs a screen"), (("--video", "pour.gif"), "MUJOCO_GL=egl")]
)
def test_without_a_screen_the_error_says_what_to_do(options, advice):
    assert advice in python(EXAMPLE, *options).stderr.rpartition("NotReady:")[2]
