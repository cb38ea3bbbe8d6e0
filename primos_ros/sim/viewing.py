"""Watch a World in a window, or film it."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.files import atomic_write
from primos_ros.optional import needs
from primos_ros.sim.engine import mujoco
from primos_ros.sim.props import PEARL_RADIUS
from primos_ros.sim.world import World

FRAME_RATE = 25  # per simulated second
MAX_FRAMES = 60 * FRAME_RATE  # 1.4 GB at the default size

Frame = NDArray[np.uint8]

_PEARL_COLOUR = np.array([1, 0.97, 0.88, 1], dtype=np.float32)
_FORMATS = {".gif": "GIF", ".webp": "WEBP", ".png": "PNG"}


class _Watcher:
    """Calls `_show` at the frame rate, from now until `close`."""

    def __init__(self, world: World) -> None:
        self._world, self._due = world, world.time
        world.observers.append(self._observe)

    def _observe(self) -> None:
        if self._world.time >= self._due:
            self._due += 1 / FRAME_RATE
            self._show()

    def _show(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Stop watching."""
        self._world.observers.remove(self._observe)


class Viewer(_Watcher):
    """MuJoCo's window on a world, which it slows to real time while it is open.

    Raises:
        NotReady: There is no screen.
    """

    def __init__(self, world: World) -> None:
        with needs("mujoco", "The viewer"):
            import glfw
            from mujoco import viewer

        # MuJoCo would end the whole process instead.
        if not glfw.init():
            raise NotReady("The viewer needs a screen, and there is none. Make a video instead.")
        self._window = viewer.launch_passive(
            world.model, world.data, show_left_ui=False, show_right_ui=False
        )
        _aim(self._window.cam, world)
        self._shown = time.monotonic()
        super().__init__(world)

    def _show(self) -> None:
        if not self._window.is_running():
            return
        with self._window.lock():
            self._window.user_scn.ngeom = 0
            _add_pearls(self._window.user_scn, self._world)
        self._window.sync()
        time.sleep(max(0, self._shown + 1 / FRAME_RATE - time.monotonic()))
        self._shown = time.monotonic()

    def close(self) -> None:
        """Close the window."""
        super().close()
        self._window.close()


class Film(_Watcher):
    """Collects frames of a world as it is stepped; at most a minute of them.

    Attributes:
        frames: Each (height, width, 3) RGB.

    Raises:
        NotReady: There is no OpenGL.
    """

    def __init__(self, world: World, width: int = 640, height: int = 480) -> None:
        world.model.vis.global_.offwidth, world.model.vis.global_.offheight = width, height
        try:
            self._renderer = mujoco.Renderer(world.model, height, width)
        except (mujoco.FatalError, RuntimeError) as error:
            raise NotReady(
                f"Cannot render ({error}). Without a screen, set MUJOCO_GL=egl or MUJOCO_GL=osmesa."
            ) from error
        self._camera = mujoco.MjvCamera()
        _aim(self._camera, world)
        self.frames: list[Frame] = []
        super().__init__(world)

    def _show(self) -> None:
        if len(self.frames) == MAX_FRAMES:
            raise InvalidInput("A film holds one minute. Save it and clear its frames.")
        self._renderer.update_scene(self._world.data, self._camera)
        _add_pearls(self._renderer.scene, self._world)
        self.frames.append(self._renderer.render())

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the frames as an animated .gif, .webp or .png.

        Raises:
            InvalidInput: Another suffix, no frames, or the file exists.
        """
        with needs("pillow", "Saving a video"):
            from PIL import Image

        kind = _FORMATS.get(Path(path).suffix.lower())
        if kind is None:
            raise InvalidInput(f"Name the video {', '.join(_FORMATS)}, not {Path(path).name}.")
        if not self.frames:
            raise InvalidInput("The film has no frames. Step the world first.")
        first, *rest = map(Image.fromarray, self.frames)
        with atomic_write(path, overwrite=overwrite) as file:
            first.save(
                file, kind, save_all=True, append_images=rest, duration=1000 // FRAME_RATE, loop=0
            )

    def close(self) -> None:
        """Stop filming. The frames stay."""
        super().close()
        self._renderer.close()


def _aim(camera: Any, world: World) -> None:
    mujoco.mjv_defaultFreeCamera(world.model, camera)
    bowl = world.robot.scene.bowl
    if bowl:
        camera.lookat[:] = bowl.rim + np.array([-0.05, -0.14, 0.13])
        camera.distance, camera.azimuth, camera.elevation = 0.95, 232, -22


def _add_pearls(scene: Any, world: World) -> None:
    size, upright = np.full(3, PEARL_RADIUS), np.eye(3).ravel()
    for centre in world.pearls.positions if world.pearls else ():
        geom = scene.geoms[scene.ngeom]
        mujoco.mjv_initGeom(
            geom, mujoco.mjtGeom.mjGEOM_SPHERE, size, centre, upright, _PEARL_COLOUR
        )
        scene.ngeom += 1
