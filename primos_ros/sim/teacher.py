"""Synthetic pours that vary as a person's do: in amount, pace, path and idle time."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from primos_ros.arrays import Array
from primos_ros.demos import Demonstration, Trajectory
from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.motion.robot.scene import Bowl, Cup
from primos_ros.pouring.following import bowl_context
from primos_ros.sim.props import cup_and_bowl, seeded
from primos_ros.sim.reaching import cup_joints, reach

MAX_POURS = 1000
SAMPLE_RATE = 100  # Hz

_PEAK_TILTS = 1.31, 1.60  # rad; about 20% and 80% of the pearls leave
_WAYPOINTS = 36
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class _Style:
    """One pour. Times in s, lengths in m, angles in rad."""

    peak_tilt: float
    pace: float  # a factor on every time
    hold: float  # at the peak
    aim: Array  # (3,) the lip's miss of the usual place
    lift: float  # of the way to the bowl and back
    idle: Array  # (2,) before and after

    @classmethod
    def draw(cls, amount: float, random: np.random.Generator) -> "_Style":
        """A style for an amount from 0, a little, to 1, a lot."""
        return cls(
            peak_tilt=float(np.interp(amount, (0, 1), _PEAK_TILTS)),
            pace=random.uniform(0.9, 1.1),
            hold=random.uniform(0.2, 0.4),
            aim=random.uniform(-1, 1, 3) * (0.015, 0.015, 0.008),
            lift=random.uniform(0, 0.04),
            idle=random.uniform(0.2, 0.6, 2),
        )


def scripted_pours(robot: Robot, n: int, seed: int = 0) -> list[Trajectory]:
    """n controller goals for the arm with the cup, each from rest at home to rest at home.

    Raises:
        InvalidInput: n is not from 1 to 1,000, or the robot has no cup or bowl, or cannot reach.
    """
    cup, bowl = cup_and_bowl(robot)
    if not 1 <= n <= MAX_POURS:
        raise InvalidInput(f"Ask for 1 to {MAX_POURS} pours, not {n}.")
    random = seeded(seed)
    # One from each n-th of the range, as a teacher who means to cover it would.
    amounts = random.permutation(np.arange(n) + random.random(n)) / n
    return [_pour(robot, cup, bowl, _Style.draw(amount, random)) for amount in amounts]


def teach(robot: Robot, n: int, seed: int = 0) -> list[Demonstration]:
    """Perform n scripted pours in MuJoCo, and record the joints, the grams and the bowl's place.

    Raises as `scripted_pours` does.
    """
    from primos_ros.sim.world import World

    pours = scripted_pours(robot, n, seed)
    world, samples, demonstrations = World(robot, seed=seed), [], []
    world.observers.append(lambda: samples.append(world.positions))
    names, stride = pours[0].joint_names, round(1 / (SAMPLE_RATE * world.timestep))
    columns = [robot.joint_names.index(name) for name in names]
    context = bowl_context(cup_and_bowl(robot)[1].position)
    for number, pour in enumerate(pours):
        world.reset()
        samples[:] = [world.positions]
        world.follow(pour)
        positions = np.array(samples[::stride])[:, columns]
        times = np.arange(len(positions)) / SAMPLE_RATE
        outcomes = {"grams": world.scale_grams or 0.0, "spilt": world.spilt_grams}
        demonstrations.append(
            Demonstration(
                times, positions, names, outcomes, f"synthetic_{number:03d}", context=context
            )
        )
    return demonstrations


def _pour(robot: Robot, cup: Cup, bowl: Bowl, style: _Style) -> Trajectory:
    untilts = 2.6 + style.hold
    times = np.linspace(0, untilts + 2.6, _WAYPOINTS)
    there = _ramp(times, 0, 1.7) - _ramp(times, untilts + 0.9, 1.7)
    tilts = style.peak_tilt * (_ramp(times, 0.7, 1.9) - _ramp(times, untilts, 1.8))
    wrist = robot.joint_names[cup_joints(robot, cup)[-1]]
    names = next(arm.joint_names for arm in robot.arms.values() if wrist in arm.joint_names)
    positions = reach(robot, cup, _cup_poses(robot, cup, bowl, style, there, tilts))
    positions = positions[:, [robot.joint_names.index(name) for name in names]]
    times = style.idle[0] + style.pace * times
    rest = [(order, np.zeros(len(names))) for order in (1, 2)]
    curve = make_interp_spline(times, positions, k=5, bc_type=(rest, rest))
    velocities, accelerations = (np.pad(curve(times[1:-1], k), ((2, 2), (0, 0))) for k in (1, 2))
    return Trajectory(
        np.r_[0, times, times[-1] + style.idle[1]],
        np.pad(positions, ((1, 1), (0, 0)), mode="edge"),
        velocities,
        accelerations,
        names,
    )


def _cup_poses(
    robot: Robot, cup: Cup, bowl: Bowl, style: _Style, there: Array, tilts: Array
) -> Array:
    """(T, 4, 4) with the lip `there` (T,) of the way to the bowl, and the cup tilted about it."""
    home, there = robot.kinematics.cup_pose(robot.home), there[:, None]
    forward, swing = _directions(robot, cup, bowl)
    lip = cup.radius * forward + cup.height * home[:3, 2]
    # Short of the centre, since the pearls fly on; low, but with the cup's foot clear of the rim.
    short = Rotation.from_rotvec(swing * _UP).apply(0.15 * bowl.radius * forward)
    goal = bowl.rim - short + style.aim + np.outer(0.05 + cup.height * np.cos(tilts), _UP)
    start = home[:3, 3] + lip
    lips = start + there * (goal - start) + 4 * there * (1 - there) * style.lift * _UP
    tipping = Rotation.from_rotvec(np.outer(tilts, np.cross(_UP, forward)))
    turns = Rotation.from_rotvec(there * swing * _UP) * tipping
    poses = np.tile(np.eye(4), (len(tilts), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = turns.as_matrix() @ home[:3, :3], lips - turns.apply(lip)
    return poses


def _directions(robot: Robot, cup: Cup, bowl: Bowl) -> tuple[Array, float]:
    """(3,) where rolling the wrist tips the cup at home; and the swing to the bowl in rad."""
    kinematics, joints = robot.kinematics, cup_joints(robot, cup)
    start = kinematics.cup_pose(robot.home)[:3, 3]
    shoulder = kinematics.body_poses(robot.home)[joints[:2][-1], :3, 3]
    before, after = (complex(*(point - shoulder)[:2]) for point in (start, bowl.rim))
    roll = kinematics.jacobian(cup.link, robot.home)[3:5, joints[-1]]
    heading = np.arctan2(roll[0], -roll[1])
    forward = np.array([np.cos(heading), np.sin(heading), 0])
    forward *= np.copysign(1, forward @ (bowl.rim - start))
    return forward, float(np.angle(after * before.conjugate()))


def _ramp(times: Array, start: float, duration: float) -> Array:
    """From 0 to 1 with the least jerk, as a hand moves."""
    u = np.clip((times - start) / duration, 0, 1)
    ramp: Array = u**3 * (10 - 15 * u + 6 * u**2)
    return ramp
