"""A controller manager and a driver for Darias, as far as hand-guiding meets them.

test/stack has the same cases on the real manager. This one can also be a driver that misbehaves.
"""

import time

import numpy as np
from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray

from primos_ros.motion import Robot
from primos_ros.nodes.common.messages import time_message

DARIAS = Robot.load("darias")
FORWARD = "forward_command_controller/ForwardCommandController"
FREEDRIVE = "ur_controllers/FreedriveModeController"
TEACHING = {f"teaching_controllers.{arm}": f"{arm}_gravity" for arm in DARIAS.arms}


class MockArm:
    """Attributes:
    speed: rad/s of the last joint while the arm is free: a hand, or a bad controller.
    stiff_speed: The same while it is stiff: a trajectory controller that goes its own way.
    resets: Whether the driver resets its position command when it changes mode.
    exclusive: Whether it refuses a teaching controller beside one of positions.
    """

    def __init__(self, node, name):
        self.joints = list(DARIAS.arms[name].joint_names)
        self.controller, self.teaching = f"{name}_arm_controller", f"{name}_gravity"
        self.holder = f"{self.controller}_holder"
        self.pose = np.array([DARIAS.home[DARIAS.joint_names.index(j)] for j in self.joints])
        self._node, self._freedrive = node, None
        self.restore()
        node.create_subscription(Float64MultiArray, f"{self.holder}/commands", self._hold, 10)
        node.create_service(GetParameters, f"{self.controller}/get_parameters", self._parameters)

    def restore(self):
        self.types = {self.controller: "jtc", self.teaching: "gravity", self.holder: FORWARD}
        self.active, self.command = {self.controller}, self.pose.copy()
        self.speed = self.stiff_speed = self.twitch = self._enabled = 0.0
        self.resets = self.exclusive = self.jumps_back = False
        if self._freedrive:
            self._node.destroy_subscription(self._freedrive)
            self._freedrive = None

    def become_ur(self):
        """Free only for 1 s after each True, and no controller beside freedrive."""

        def enable(message):
            if self.teaching in self.active:
                self._enabled = time.monotonic() + 1.0 if message.data else 0.0

        self.types = {self.controller: "jtc", self.teaching: FREEDRIVE}
        self.resets = self.exclusive = True
        topic = f"{self.teaching}/enable_freedrive_mode"
        self._freedrive = self._node.create_subscription(Bool, topic, enable, 10)

    @property
    def free(self):
        engaged = self._freedrive is None or time.monotonic() < self._enabled
        return self.teaching in self.active and engaged

    def switch(self, active):
        if self.teaching in self.active - active:  # the driver acts before the controller writes
            self.twitch = 0.0 if self.resets else np.abs(self.command - self.pose).max()
        if self.controller in active ^ self.active:
            self.command = self.pose.copy()
        self.active = active

    def step(self, seconds):
        stiff = self.controller in self.active
        self.pose[-1] += seconds * (self.speed * self.free + self.stiff_speed * stiff)

    def _hold(self, message):
        if self.holder in self.active:
            self.command = np.array(message.data)

    def _parameters(self, request, response):
        response.values = [Parameter("any", value=self.jumps_back).get_parameter_value()]
        return response


class MockManager:
    """Runs inside a test's client node. `switches` counts the requests that it granted."""

    def __init__(self, node):
        self.right, self.left = self._arms = [MockArm(node, name) for name in DARIAS.arms]
        self.switches, self.refusing = 0, False
        self._stepped, self._stamp = time.monotonic(), time.time()
        self._states = node.create_publisher(JointState, "joint_states", 10)
        node.create_timer(0.02, self._step)
        node.create_service(ListControllers, "controller_manager/list_controllers", self._list)
        node.create_service(SwitchController, "controller_manager/switch_controller", self._switch)

    def restore(self):
        self.switches, self.refusing = 0, False
        for arm in self._arms:
            arm.restore()

    def _step(self):
        last, self._stepped = self._stepped, time.monotonic()
        # While the test does not spin, the robot's clock stands too, so speeds stay true.
        seconds = min(self._stepped - last, 0.04)
        self._stamp += seconds
        for arm in self._arms:
            arm.step(seconds)
        positions = np.concatenate([arm.pose for arm in self._arms]).tolist()
        state = JointState(name=DARIAS.joint_names, position=positions)
        state.header.stamp = time_message(self._stamp)
        self._states.publish(state)

    def _list(self, request, response):
        response.controller = [
            ControllerState(
                name=name,
                type=kind,
                state="active" if name in arm.active else "inactive",
                required_command_interfaces=[
                    f"{joint}/{'effort' if name == arm.teaching else 'position'}"
                    for joint in arm.joints
                ],
            )
            for arm in self._arms
            for name, kind in arm.types.items()
        ]
        return response

    def _switch(self, request, response):
        on, off = set(request.activate_controllers), set(request.deactivate_controllers)
        active = {name for arm in self._arms for name in arm.active}
        loaded = {name for arm in self._arms for name in arm.types}
        after = {arm: (active - off | on) & set(arm.types) for arm in self._arms}
        clash = any(
            {arm.controller, arm.holder} <= names or (arm.exclusive and len(names) > 1)
            for arm, names in after.items()
        )
        response.ok = on <= loaded - active and off <= active and not clash and not self.refusing
        if response.ok:
            self.switches += 1
            for arm, names in after.items():
                arm.switch(names)
        return response
