"""Position, velocity and acceleration, bounded over the whole of a spline."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.robot.limits import Limits

ROUNDING = 1e-9
# Room for rounding the waypoints' times to nanoseconds.
_HEADROOM = 1.001
_QUANTITIES = (("position", "rad"), ("velocity", "rad/s"), ("acceleration", "rad/s²"))


def check_range(
    spline: Spline,
    order: int,
    lower: Array,
    upper: Array,
    names: tuple[str, ...],
    part: str,
    advice: str = "",
) -> None:
    """Require a derivative of `spline` to stay within (d,) bounds; `part` names it for the user.

    Raises:
        UnsafeMotion: Names the joint that goes furthest past a bound.
    """
    least, most = spline.bounds(order)
    excess = np.maximum(lower - least, most - upper)
    if excess.max() <= ROUNDING:
        return
    segment, joint = np.unravel_index(excess.argmax(), excess.shape)
    above = most[segment, joint] > upper[joint]
    value, bound = (most, upper) if above else (least, lower)
    times = np.linspace(spline.times[segment], spline.times[segment + 1], 33)
    time = times[np.argmax(spline(times)[order][:, joint] * (1 if above else -1))]
    quantity, unit = _QUANTITIES[order]
    raise UnsafeMotion(
        f"{names[joint]} would reach a {quantity} of {value[segment, joint]:.3f} {unit} at "
        f"{time:.2f} s of the {part}; its bound is {bound[joint]:.3f} {unit}. {advice}".strip(),
        subject=names[joint],
        time=float(time),
        value=float(value[segment, joint]),
        bound=float(bound[joint]),
    )


def check_speeds(spline: Spline, limits: Limits, part: str, advice: str = "") -> None:
    """Raises UnsafeMotion if a joint is too fast or accelerates too hard."""
    for order, most in ((1, limits.velocity), (2, limits.acceleration)):
        check_range(spline, order, -most, most, limits.joint_names, part, advice)


def time_factor(spline: Spline, velocity: Array | float, acceleration: Array | float) -> float:
    """The factor on its duration at which `spline` just keeps to these limits; may be below 1."""
    speed, push = (spline.peaks(1) / velocity).max(), (spline.peaks(2) / acceleration).max()
    return _HEADROOM * float(max(speed, np.sqrt(push)))


def slowing_for(spline: Spline, limits: Limits) -> float:
    """By how much `spline` must be slowed; 1 if it need not."""
    return max(1.0, time_factor(spline, limits.velocity, limits.acceleration))
