"""A ros1_link in front of a Ros1Lab, and judging the lab's commands against a plan."""

import os
import signal
import time
from contextlib import contextmanager

import numpy as np
from primos_ros.srv import SwitchControllers
from scipy.interpolate import BPoly
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree
from support.rig import EXECUTOR, Rig
from support.ros1.lab import DARIAS, LEFT, RIGHT, Ros1Lab, eventually

from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.doctor.ros1 import not_ready

GUIDING = {f"teaching_controllers.{arm}": f"{arm}_guiding" for arm in ("right", "left")}
PATIENT = {"max_state_age": 1.5}  # a busy test machine can starve the link


class Linked(Rig):
    """The link, beside the nodes that `system` has started."""

    def __init__(self, system, lab, **parameters):
        self.lab, self._parameters = lab, {"master": lab.master, **PATIENT, **parameters}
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

    def newest_stamp(self):
        self.wait(self.states)
        return seconds(self.states()[-1].header.stamp)

    def not_ready(self, controller="right_arm_controller"):
        return not_ready(self.client, controller)

    def await_link(self, *controllers):
        for name in controllers or ("right_arm_controller", "left_arm_controller"):
            eventually(lambda name=name: not self.not_ready(name))

    @contextmanager
    def paused(self, name):
        process = (self.lab.processes | self.system.processes | {"link": self.link})[name]
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)  # its threads run on until one takes the signal
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)

    def await_silence(self):
        """Until the joint states have been missing for longer than a busy link delays them."""
        eventually(lambda: time.time() - self.newest_stamp() > 0.4)

    def switch(self, **fields):
        return self.client.ask(SwitchControllers, "ros1_link/switch_controllers", 30, **fields)


class Executing(Linked):
    """An executor too, on a driver with the monotonic clock."""

    def __init__(self, system, lab, robot, **settings):
        self._settings = EXECUTOR | {"use_sim_time": False, "robot": robot, "speed_scale": 1.0}
        self._settings |= settings
        system.start("executor", **self._settings)
        lab.start_driver(clock="monotonic")
        patience = {name: settings[name] for name in PATIENT if name in settings}
        super().__init__(system, lab, robot=robot, **GUIDING, **patience)

    def restart_executor(self, how=signal.SIGKILL):
        if "executor" in self.system.processes:
            self.system.stop("executor", how)
        self.system.start("executor", **self._settings)
        self.client = self.system.client()

    def prepare(self, model):
        """Put the arms at home by hand, and return the model's plan from there."""
        lab, client, joints = self.lab, self.client, RIGHT + LEFT
        self.await_link()
        client.load_model(model)
        following, guiding = ["right_arm_controller", "left_arm_controller"], [*GUIDING.values()]
        lab.switch(guiding, following)
        for pose in (DARIAS.home + 0.05, DARIAS.home):  # far enough for the executor to notice

            def moved(pose=pose):
                lab.move(dict(zip(joints, pose.tolist(), strict=True)))
                return np.array_equal(lab.watch(joints, 0.05)[0], pose)

            eventually(moved)
            client.plan([0.0, 0.0], check=False)
        lab.switch(following, guiding)
        eventually(lambda: not client.call("executor/resume", check=False).status.code)
        self.await_ready()
        eventually(lambda: not client.plan([0.0, 0.0], check=False).status.code)
        return client.plan([0.0, 0.0]).trajectory


@contextmanager
def executing(folder, robot="darias", **settings):
    with Ros1Lab(folder / "lab") as lab, LocalSystem(folder) as system:
        linked = Executing(system, lab, robot, **settings)
        linked.await_link()
        yield linked
        print(system.output("executor"))
        assert linked.end_link() == 0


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
