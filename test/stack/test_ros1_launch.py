"""The whole job on a ROS 1 robot, as a user does it: the launch, then teach, fit, execute, learn.

The hand and the scale are scripted. With PRIMOS_ROS1_DRIVER the controller is the real one.
"""

import json
import subprocess
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
import yaml
from primos_ros.msg import Status
from scipy.interpolate import CubicSpline
from support.launching import LAUNCH, PATIENT, Launched, require, write_yaml
from support.ros1.lab import DARIAS, LEFT, RIGHT, Ros1Lab, eventually
from support.ros1.linked import curve_of, distance_from_path, error_from_plan, peak_acceleration

from primos_ros.motion.robot.config import BUILT_IN
from primos_ros.nodes.common.messages import seconds
from primos_ros.sim.teacher import scripted_pours

pytestmark = [pytest.mark.ros_stack, pytest.mark.ros1, pytest.mark.timeout(600)]
POURS = scripted_pours(DARIAS, 4)
TILTING = int(np.ptp(POURS[0].positions, axis=0).argmax())
START = dict(zip(RIGHT, POURS[0].positions[0].tolist(), strict=True))
DRAWN = yaml.safe_load((BUILT_IN / "darias.yaml").read_text())


def judged(plan, measure, when, commands):
    """A measure of the commands against the plan: of all joints, and of the worse arm alone."""
    curve = curve_of(plan)
    arms = [
        [plan.joint_names.index(j) for j in arm]
        for arm in (RIGHT, LEFT)
        if arm[0] in plan.joint_names
    ]
    alone = (measure(lambda t, arm=arm: curve(t)[:, arm], when, commands[:, arm]) for arm in arms)
    return measure(curve, when, commands), max(alone)


class Session:
    def __init__(self, lab, launched, joints):
        self.lab, self.launched, self.joints = lab, launched, joints
        self.client, self.said = launched.client(), lab.folder / "said.txt"

    def start(self, *words):
        with self.said.open("wb") as said:
            return subprocess.Popen(
                ["primos", *map(str, words), "--json"],
                env=self.launched.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=said,
                text=True,
            )

    def primos(self, *words, typed="", status=0):
        process = self.start(*words)
        printed = process.communicate(typed)[0]
        assert process.returncode == status, printed + self.said.read_text()
        return json.loads(printed or "{}")

    def guide(self, pour):
        """The pour, with the left arm swinging along if it is taught too."""
        hand, span = CubicSpline(pour.times, pour.positions), pour.times[-1]
        gap = self.lab.watch(RIGHT, 0.01)[-1] - pour.positions[0]
        began, share = time.monotonic(), 0.0
        while share < 1:
            share = min((time.monotonic() - began) / (1.3 * span), 1)
            right = hand(share * span) + gap * np.cos(np.pi * share / 2) ** 2
            left = DARIAS.home[7:] + 0.2 * np.sin(np.pi * share) ** 2 * np.eye(7)[6]
            self.lab.move(dict(zip(self.joints, [*right, *left], strict=False)))
            time.sleep(0.004)

    def teach_and_fit(self):
        teach = self.start("teach", "pours", "--takes", len(POURS), "--countdown", 0.3, "--rest", 1)
        teach.stdin.write("\n" * 3)
        teach.stdin.flush()
        for count, pour in enumerate(POURS, 1):
            eventually(lambda count=count: self.said.read_text().count("Ready: move") >= count)
            self.guide(pour)
        outcomes = json.loads(teach.communicate()[0])["outcomes"]
        assert teach.returncode == 0, self.said.read_text()
        self.client.call("fitter/fit", dataset="pours", n_components=2)
        self.client.load_model("pours")
        return [each["grams"] for each in outcomes.values()]

    def plan(self):
        self.client.call("executor/resume")
        self.client.call("executor/park")
        return self.client.plan([0.0, 0.0]).trajectory, self.lab.mark()

    def under_way(self):
        future = self.client.send("executor/execute", alpha=[0.0, 0.0])
        eventually(lambda: np.ptp(self.lab.watch(RIGHT, 0.05)[:, TILTING]) > 0.03)
        return future

    def status(self, future):
        assert self.client.wait(future.done, 60)
        self.lab.await_rest(self.joints)
        return future.result().status.code

    def execute_stop_and_stall(self, together, acceleration, pressing):
        """Each arm keeps to its own path. `together` bounds the distance from the path of both."""
        plan, mark = self.plan()
        self.primos("execute", "--alpha", 0, 0)
        error, each_error = judged(
            plan, error_from_plan, *self.lab.commands(plan.joint_names, mark)
        )

        plan, mark = self.plan()
        future = self.under_way()
        self.client.call("executor/stop")
        assert self.status(future) == Status.STOPPED
        times, commands = self.lab.commands(plan.joint_names, mark)
        off, each_off = judged(
            plan, distance_from_path, seconds(plan.points[-1].time_from_start), commands
        )
        peak = peak_acceleration(times, commands)
        print(f"plan {error:.1e} rad; stop {off:.1e} rad off the path, at most {peak:.1f} rad/s²")
        print(f"each arm alone: plan {each_error:.1e} rad; stop {each_off:.1e} rad")
        assert max(each_error, each_off) < 1e-4
        assert max(error, off) < together
        assert peak < acceleration
        assert np.ptp(commands[:, TILTING]) < 0.9 * np.ptp(POURS[0].positions[:, TILTING])

        self.plan()
        future = self.under_way()
        self.lab.stall(RIGHT)
        mark = self.lab.mark()
        assert self.status(future) == Status.MOTION_FAILED
        assert np.ptp(self.lab.commands(RIGHT, mark)[1], axis=0).max() < pressing
        self.lab.stall(RIGHT, False)

    def learn(self, taught):
        self.lab.await_rest(self.joints)
        self.plan()
        target, model = (
            np.mean(taught) + np.std(taught),
            self.launched.data_dir / "models/pours.npz",
        )
        found = self.primos(
            "learn", "--model", model, "--target", f"grams={target}", typed="\n" * 60
        )
        assert found["outcomes"]["grams"] == pytest.approx(target, abs=10)


@contextmanager
def scale(lab):
    """Pearls fall while the cup tilts further, from 1 rad on."""

    def weigh(grams=300.0, last=0.0):
        while not done.wait(0.05):
            pose = lab.commands(RIGHT, max(lab.mark() - 4000, 0))[1][-1]
            tilt = max(abs(pose[TILTING] - POURS[0].positions[0, TILTING]) - 1, 0)
            grams, last = grams + 200 * max(tilt - last, 0), tilt
            lab.weigh(round(grams))

    done, thread = threading.Event(), threading.Thread(target=weigh, daemon=True)
    lab.watch(RIGHT, 0.2)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def session(lab, folder, arms, teaching, **ros):
    require(LAUNCH)
    ros |= {"ros1_master": lab.master, "unreported_arms_at_home": True}
    ros["arms"] = {arm: {"teaching_controller": teaching.format(arm)} for arm in arms}
    settings = {"extends": "darias", "cup": DRAWN["cup"], "scene": DRAWN["scene"], "ros": ros}
    robot, chosen = write_yaml(folder / "lab.yaml", settings), "both" if arms[1:] else arms[0]
    patient = PATIENT | {"/**/ros1_link": {"ros__parameters": {"max_state_age": 1.5}}}
    arguments = {"arms": chosen, "parameters": write_yaml(folder / "patient.yaml", patient)}
    with (
        scale(lab),
        Launched(folder, "darias", robot=robot, speed_scale=1, **arguments) as launched,
    ):
        user = Session(lab, launched.ready(), RIGHT + LEFT if arms[1:] else RIGHT)
        yield user
        stiff = lab.active()
        user.client.call("executor/teach", enable=True, arms=["right"])
        assert lab.active() ^ stiff == {"right_arm_controller", teaching.format("right")}
        assert "FREE" in str(user.primos("doctor", status=1))
        assert launched.interrupt() == 0  # the link has to outlast the executor
        launched.await_end()
        assert lab.active() == stiff


@pytest.mark.parametrize("arms", [("right",), ("right", "left")], ids=["one arm", "two arms"])
@pytest.mark.parametrize("clock", ["wall", "monotonic"])
def test_the_whole_job_on_a_trajectory_controller(tmp_path, clock, arms):
    with Ros1Lab(tmp_path / "ros1") as lab:
        lab.start_driver(arms, START, clock=clock)
        with session(lab, tmp_path, arms, "{}_guiding") as user:
            taught = user.teach_and_fit()
            user.execute_stop_and_stall(together=1e-4, acceleration=10.0, pressing=0.2)
            user.learn(taught)


@pytest.mark.parametrize("arms", [("right",), ("right", "left")], ids=["one arm", "two arms"])
def test_the_whole_job_on_the_stand_in_for_darias(tmp_path, arms):
    states = "/darias_control/darias/joint_state"
    with Ros1Lab(tmp_path / "ros1") as lab:
        lab.start_darias(START)
        with session(lab, tmp_path, arms, "{}_arm_kinesthetic", joint_states=states) as user:
            taught = user.teach_and_fit()
            for flaw, check in (("cut corners", "path"), ("ignore cancel", "stop")):
                lab.peer.ask("setParam", "/fake_arm/flaws", [flaw])
                found = user.primos("doctor", "--probe", typed="\n\n", status=1)["findings"]
                assert {each["check"] for each in found if each["level"] != "ok"} == {check}
            user.client.call("executor/resume", check=False)
            assert "--probe" in user.client.execute([0.0, 0.0], check=False).status.message
            lab.peer.ask("setParam", "/fake_arm/flaws", [])
            print(user.primos("doctor", "--probe", typed="\n\n"))
            # Its cancel stops at once, and each arm's goto starts when it arrives.
            user.execute_stop_and_stall(
                together=0.02 if arms[1:] else 1e-4, acceleration=np.inf, pressing=0.3
            )
            user.learn(taught)
