"""The real `primos teach` in a pseudo-terminal, with a scripted hand on a running recorder."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
from primos_ros.msg import Status
from primos_ros.srv import Command, Describe, Teach
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from primos_ros.demos.store.data_dir import Store
from primos_ros.motion import Robot
from primos_ros.nodes.common.messages import time_message
from primos_ros.sim.teacher import scripted_pours


class Lab:
    """An arm that a script moves, a scale, and the command with its terminal."""

    def __init__(self, system, scale):
        system.ros_arguments += ["-r", "joint_states:=arm/states"]  # as a lab's YAML may say
        system.start("recorder")
        self.system, self.client, self.store = system, system.client(), Store(system.data_dir)
        (self.pour,) = scripted_pours(Robot.load("darias"), 1)
        self.pose, self.grams, self.silent, self.text = self.pour.positions[0], 300.0, False, ""
        node = self.client.node
        states = node.create_publisher(JointState, "arm/states", 100)
        readings = node.create_publisher(Float64, "scale", 10)

        def publish():
            message = JointState(name=self.pour.joint_names, position=self.pose.tolist())
            message.header.stamp = time_message(time.time())
            if not self.silent:
                states.publish(message)
            if scale:
                readings.publish(Float64(data=self.grams))

        node.create_timer(0.02, publish)
        self.terminal, self._far_end = pty.openpty()
        os.set_blocking(self.terminal, False)
        self.process, self.arms = None, None

    def teach(self, *options):
        command = [sys.executable, "-m", "primos_ros.cli", "teach", "pours", "--json", *options]
        self.process = subprocess.Popen(
            [*command, "--rest", "0.3", "--namespace", self.system.namespace],
            env=self.system.environment,
            stdin=self._far_end,
            stderr=self._far_end,
            stdout=subprocess.PIPE,
        )

    def says(self, text):
        with suppress(BlockingIOError):
            self.text += os.read(self.terminal, 65536).decode()
        return text in self.text

    def expect(self, text, answer=None):
        assert self.client.wait(lambda: self.says(text), 60), self.text
        self.text = self.text.partition(text)[2]
        if answer is not None:
            os.write(self.terminal, f"{answer}\n".encode())

    def move(self, poses, seconds=0.03):
        for self.pose in poses:
            self.client.wait(lambda: False, seconds)

    def take(self, grams=0.0, pause=0.0):
        self.expect("Ready: move the arm.")
        peak = len(self.pour.positions) // 2
        self.move(self.pour.positions[:peak])
        self.move([self.pose], pause)
        self.grams += grams
        self.move(self.pour.positions[peak:])

    def finish(self):
        assert self.client.wait(lambda: self.says("") and self.process.poll() is not None, 60)
        assert self.process.returncode == 0, self.text
        return json.loads(self.process.stdout.read())

    def close(self):
        with self.process:
            self.process.kill()
        os.close(self.terminal)
        os.close(self._far_end)

    def pretend_executor(self):
        """Hand-guiding needs ros2_control, so this stands in; it returns the calls it got."""
        calls, node = [], self.client.node

        def describe(request, response):
            response.robot, response.can_teach = "darias", True
            response.teaching = "free" in calls and calls[-1] != "stiff"
            return response

        def teach(request, response):
            self.arms = list(request.arms) if request.enable else self.arms
            if not request.enable and "moving" not in calls:
                calls.insert(0, "moving")
                response.status = Status(code=Status.NOT_READY, message="The arm is moving.")
            else:
                calls.append("free" if request.enable else "stiff")
            return response

        self.describing = node.create_service(Describe, "executor/describe", describe)
        node.create_service(Teach, "executor/teach", teach)
        node.create_service(Command, "executor/stop", lambda _, done: calls.append("stop") or done)
        return calls


@pytest.fixture
def lab(system, request):
    lab = Lab(system, scale=getattr(request, "param", True))
    yield lab
    lab.close()


def test_a_hands_free_session_weighs_each_pour_and_sits_out_a_tilted_pause(lab):
    lab.teach("--robot", "darias", "--countdown", "0.2", "--takes", "2", "--context", "h=0.3")
    lab.take(grams=54, pause=2.0)
    lab.take(grams=20)
    assert lab.finish()["outcomes"] == {"demo_0001": {"grams": 54}, "demo_0002": {"grams": 20}}
    for demo in lab.store.load("pours"):
        assert demo.outcomes["grams"] in (54, 20)
        assert demo.context == {"h": 0.3}
        np.testing.assert_allclose(demo.positions[[0, -1]], lab.pour.positions[[0, -1]], atol=0.02)


@pytest.mark.parametrize("lab", [False], indirect=True)
def test_keys_redo_a_take_with_a_gap_and_type_the_grams(lab):
    lab.teach("--robot", "darias")
    lab.expect("Enter arms it", "")
    lab.expect("Ready: move the arm.")
    lab.move([lab.pose + 0.2])
    lab.expect("Recording.")
    lab.pose = np.r_[np.radians(168), lab.pose[1:]]
    lab.expect("R_SFE is near its limit")
    lab.silent = True
    lab.expect("have a gap")
    lab.silent, lab.pose = False, lab.pour.positions[0]
    lab.expect("Warning: There are no samples")
    lab.expect("r redoes it", "r")
    lab.expect("Take 1 again", "")
    lab.take()
    lab.expect("not weighed")
    lab.expect("r redoes it", "plenty")
    lab.expect("no amount")
    lab.expect("r redoes it", "48,5 g")
    lab.expect("Take 2", "q")
    assert lab.finish()["outcomes"] == {"demo_0002": {"grams": 48.5}}
    assert [entry.excluded for entry in lab.store.entries("pours")] == [True, False]


def test_an_interrupt_keeps_the_finished_take_and_makes_the_arm_stiff_again(lab):
    calls = lab.pretend_executor()
    lab.teach()
    lab.expect("press Enter to free it")
    assert calls == ["stop"]
    os.write(lab.terminal, b"\n")
    lab.expect("Enter arms it", "")
    lab.take(grams=30)
    lab.expect("r redoes it")
    lab.process.send_signal(signal.SIGTERM)
    assert lab.finish()["demonstrations"] == 1
    assert calls == ["moving", "stop", "free", "stiff"]
    assert lab.arms == ["right"]  # the arm whose joints are recorded
    assert lab.store.load("pours")[0].outcomes == {"grams": 30}


def test_an_arm_that_was_left_free_is_made_stiff_even_if_nothing_is_taught(lab):
    calls = lab.pretend_executor()
    calls[:] = ["moving", "free"]
    lab.teach()
    lab.expect("FREE already")
    lab.expect("press Enter to free it", "q")
    lab.expect("Nothing was recorded")
    assert calls[-1] == "stiff"


def test_a_session_warns_of_an_absurd_weight_and_of_losing_its_executor(lab):
    lab.pretend_executor()
    lab.teach()
    lab.expect("press Enter to free it", "")
    lab.expect("Enter arms it", "")
    lab.expect("Ready: move the arm.")
    lab.grams = 0.0  # somebody lifts the bowl
    lab.move([lab.pose + 0.2, lab.pose], 0.3)
    lab.expect("not weighed: the scale's reading fell by 300 g")
    lab.client.node.destroy_service(lab.describing)
    lab.process.send_signal(signal.SIGTERM)
    lab.expect("may be STILL FREE")
    assert lab.process.wait(60) == 1
