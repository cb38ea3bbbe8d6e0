"""Short movements that pass close to something, for one arm and for two."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from primos_ros.demos import Demonstration
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot

GAPS = (0.011, 0.04)  # m between the path and the box; the planner demands 0.01
LWR = {"extends": "lwr", "scene": {}}
DARIAS = {"extends": "darias", "cup": None, "scene": {"table": None, "bowl": None}}


@dataclass(frozen=True)
class Setting:
    """A robot with a box beneath its hand's lowest point, and the executor's parameters for it."""

    planner: Planner
    start: dict[str, float]
    duration: float
    parameters: dict[str, object]


def _swings(names, start, reach, duration, random) -> PriMo:
    times = np.linspace(0, duration, 60)
    bump = np.sin(np.pi * times / duration)[:, None] ** 2
    demos = [
        Demonstration(
            times, start + random.normal(0, 0.003, len(names)) + size * bump * reach, names
        )
        for size in np.linspace(0.9, 1.1, 5)
    ]
    return PriMo.fit(demos, n_components=1)


def _load(file: Path, settings: dict) -> Robot:
    file.write_text(yaml.safe_dump(settings))
    return Robot.load(str(file))


def _setting(folder: Path, number: int, base: dict, robot: Robot, random) -> Setting | None:
    """None if the hand hardly dips. Raises UnsafeMotion if the planner refuses the movement."""
    count = 7 if number % 8 == 7 else len(robot.joint_names)
    names, home, poses = robot.joint_names[:count], robot.home[:count], np.tile(robot.home, (40, 1))
    start = home + random.uniform(-0.1, 0.1, count)
    reach = random.uniform(-0.5, 0.5, count) * (random.random(count) < 0.7)
    poses[:, :count] = np.linspace(start, start + reach, len(poses))
    hand = robot.kinematics.body_poses(np.vstack([robot.home, poses]))[6, :, :3, 3]
    lowest = hand[hand[:, 2].argmin()]
    if lowest[2] > hand[:2, 2].min() - 0.08:
        return None
    model = _swings(names, start, reach, random.uniform(1, 2), random)
    file, centre = folder / f"robot_{number}.yaml", lowest - [0, 0, 0.25]

    def planner_with_box() -> Planner:
        boxes = {"box": {"xyz": centre.tolist(), "size": [0.2, 0.2, 0.2]}}
        return Planner(_load(file, base | {"scene": base["scene"] | {"boxes": boxes}}), model)

    planner = planner_with_box()
    near = (planner.distances(pose[:count], within=0.16) for pose in poses)
    gap = min((d for each in near for pair, d in each.items() if "box" in pair), default=0.16)
    centre[2] += gap - random.uniform(*GAPS)
    planner = planner_with_box()
    plan = planner.plan([0.0], home).trajectory
    model.save(Store(folder).model_path(f"swing_{number}"))
    parameters = {"robot": file, "model": f"swing_{number}", "data_dir": folder, "speed_scale": 1.0}
    parameters |= {"start_stopped": False, "require_measured_scene": False}
    start = dict(zip(robot.joint_names, robot.home, strict=True))
    return Setting(planner, start, float(plan.times[-1]), parameters)


def settings(folder: Path, count: int, seed: int) -> list[Setting]:
    """Three in four are for the `lwr`. The others are for `darias`, half of them for both arms."""
    found, random = [], np.random.default_rng(seed)
    bases = [(base, _load(folder / "base.yaml", base)) for base in (LWR, DARIAS)]
    while len(found) < count:
        with suppress(UnsafeMotion):
            if setting := _setting(folder, len(found), *bases[len(found) % 4 == 3], random):
                found.append(setting)
    return found
