"""A ros1_link in front of a Ros1Lab, and judging the lab's commands against a plan."""

import signal

import numpy as np
from primos_ros.srv import SwitchControllers
from scipy.interpolate import BPoly
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree
from support.rig import Rig
from support.ros1.lab import eventually

from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.doctor.ros1 import not_ready

GUIDING = {f"teaching_controllers.{arm}": f"{arm}_guiding" for arm in ("right", "left")}


class Linked(Rig):
    """The link, beside the nodes that `system` has started."""

    def __init__(self, system, lab, **parameters):
        self.lab, self._parameters = lab, {"master": lab.master, **parameters}
        self.system = system
        self.start_link()
        super().__init__(system)

    def start_link(self):
        self.link = self.system.start("ros1", **self._parameters)
        del self.system.processes["ros1"]  # it has none of the services that a client waits for

    def end_link(self, how=signal.SIGTERM):
        self.link.send_signal(how)
        status = self.link.wait(30)
        print(f"--- link\n{self.system.output('ros1')}")  # shown when a test fails
        return status

    def not_ready(self, controller="right_arm_controller"):
        return not_ready(self.client, controller)

    def await_link(self, *controllers):
        for name in controllers or ("right_arm_controller", "left_arm_controller"):
            eventually(lambda name=name: not self.not_ready(name))

    def switch(self, **fields):
        return self.client.ask(SwitchControllers, "ros1_link/switch_controllers", 30, **fields)


def curve_of(trajectory):
    """SciPy's quintic through a JointTrajectory, standing still outside its times."""
    times = [seconds(point.time_from_start) for point in trajectory.points]
    states = [[p.positions, p.velocities, p.accelerations] for p in trajectory.points]
    curve = BPoly.from_derivatives(times, np.array(states))
    return lambda t: curve(np.clip(t, times[0], times[-1]))


def error_from_plan(curve, times, commands):
    """The largest distance from the plan, at the start time that suits best."""

    def error(start):
        return np.abs(curve(times - times[0] - start) - commands).max()

    rough = min(np.arange(0, np.ptp(times), 0.02), key=error)
    return minimize_scalar(error, bounds=(rough - 0.02, rough + 0.02), options={"xatol": 1e-8}).fun


def distance_from_path(curve, duration, commands):
    """The largest distance from the plan's path, whatever the timing."""
    return KDTree(curve(np.linspace(0, duration, 200_000))).query(commands, p=np.inf)[0].max()


def peak_acceleration(times, commands):
    speeds = np.diff(commands, axis=0) / np.diff(times)[:, None]
    return np.abs(2 * np.diff(speeds, axis=0) / (times[2:] - times[:-2])[:, None]).max()
