"""What has to work alike behind every launch file."""

from contextlib import contextmanager

import numpy as np
from control_msgs.action import FollowJointTrajectory
from numpy.testing import assert_allclose
from primos_ros.action import Run
from primos_ros.msg import Status
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from support.goals import RawController, point
from support.launching import CONTROL, NO_SCENE, Launched, require, write_yaml
from support.rig import Rig, store_model, swings

from primos_ros.demos.store.data_dir import Store
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.nodes.bringup.control import BROADCASTER, MOCK_HARDWARE
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds

DARIAS = Robot.load("darias")
RIGHT, LEFT = (list(arm.joint_names) for arm in DARIAS.arms.values())
# Turning the last joint would spill the cup; this swing hardly tilts it.
REACH = np.array([0.25, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
HOME, WRIST = DARIAS.home[:7], np.eye(7)[6]
# In place of gravity compensation, a controller through which the test is the hand. As on a real
# arm, the joints move while the last position command stays what it was.
GUIDED = {
    "hardware_parameters": {"calculate_dynamics": True},
    "teaching_controller": "hand",
    "teaching_type": "forward_command_controller/ForwardCommandController",
    "teaching_parameters": {"interface_name": "velocity"},
}
LAB = {
    "update_rate": 100,
    "command_interfaces": ["position", "velocity"],
    "arms": {"right": GUIDED},
}
LAB_NAMES = {
    "joint_states": "/lab/joint_states",
    "controller_manager": "/lab/controller_manager",
    "arms": {
        "right": {"controller": "/lab/right_arm_controller", "teaching_controller": "/lab/hand"}
    },
}


@contextmanager
def running_lab(folder, **arguments):
    """Both arms through hardware_plugin:=, in the namespace `lab`."""
    require((*CONTROL, "forward_command_controller"))
    robot = write_yaml(folder / "robot.yaml", NO_SCENE | {"ros": LAB})
    with Launched(
        folder, "darias", robot=robot, hardware_plugin=MOCK_HARDWARE, namespace="lab", **arguments
    ) as launched:
        yield Rig(launched.ready())


def lab_to_attach_to(folder):
    """A lab whose right arm has no executor yet: a second one would be refused."""
    left_only = {"/**/executor": {"ros__parameters": {"arms": ["left"], "max_state_age": 3.0}}}
    return running_lab(folder, parameters=write_yaml(folder / "left.yaml", left_only))


def active_controllers(client):
    from controller_manager_msgs.srv import ListControllers

    listing = client.ask(ListControllers, "controller_manager/list_controllers", 30)
    return {each.name for each in listing.controller if each.state == "active"} - {BROADCASTER}


class RigOn(Rig):
    """A Rig whose joint states are on another topic."""

    def __init__(self, system, topic):
        super().__init__(system)
        self._inbox = Inbox.open(self.client.node, JointState, topic, depth=20_000)


def record_fit_execute(rig, controller, names, home, reach):
    """The main job, with every service called by `ros2 service call`."""
    call, arm = rig.system.service_call, RawController(rig, controller, names)
    rest = {"velocities": 0 * home, "accelerations": 0 * home}
    for size in (0.8, 1.0, 1.2):
        call("recorder/start", "StartRecording", f"{{dataset: swings, joints: {list(names)}}}")
        out, back = home + size * reach, home
        swing = arm.send(point(0.8, positions=out, **rest), point(1.6, positions=back, **rest))
        assert arm.ending(swing)[1] == FollowJointTrajectory.Result.SUCCESSFUL
        call("recorder/stop", "StopRecording", f"{{outcomes: [{{name: size, value: {size}}}]}}")
    assert "n_demonstrations=3" in call("fitter/fit", "Fit", "{dataset: swings, n_components: 1}")
    call("executor/load_model", "LoadModel", "{model: swings}")
    call("executor/resume", "Command")
    rig.forget()
    call("executor/execute", "Execute", "{target: [{name: size, value: 1.1}], allow_slowing: true}")
    positions = rig.track(names)[1]
    model = PriMo.load(Store(rig.system.data_dir).model_path("swings"))
    decoded = model.decode(model.alpha_for({"size": 1.1}).alpha).positions
    assert_allclose(np.ptp(decoded, axis=0), 1.1 * np.abs(reach), atol=0.05)
    assert_allclose(np.ptp(positions, axis=0), np.ptp(decoded, axis=0), atol=0.02)
    assert_allclose(positions[-1], home, atol=0.02)


def use_swings(rig, name, names, start, reach, duration=2.0):
    if not Store(rig.system.data_dir).model_path(name).exists():
        store_model(rig.system.data_dir, name, swings(names, start, reach, duration))
    rig.client.load_model(name)
    rig.client.call("executor/resume")


def both_arms_move_together(rig):
    reach = np.r_[REACH, -REACH]
    use_swings(rig, "both", RIGHT + LEFT, DARIAS.home, reach)
    rig.forget()
    rollout = rig.client.execute([0.0, 0.0]).rollout
    right, left = (rig.track(RIGHT + LEFT)[1] - DARIAS.home)[:, [0, 7]].T
    assert right.max() > 0.2
    assert_allclose(right, -left, atol=0.015)  # mirrored at every sample
    assert rollout.tracking_error < 0.02, rollout.tracking_error


def interrupt(rig, how, moving):
    """Start a movement, and end it by "cancel" or "stop" once `moving()` holds."""
    runs = ActionClient(rig.client.node, Run, "executor/run")
    rig.wait(runs.server_is_ready)
    rig.forget()
    handle = rig.result(runs.send_goal_async(Run.Goal(alpha=[0.0, 0.0])))
    ended = handle.get_result_async()
    assert rig.client.wait(lambda: moving() or ended.done(), 120)
    if how == "cancel":
        handle.cancel_goal_async()
    else:
        rig.client.call("executor/stop")
    status = rig.result(ended).result.status
    assert status.code == (Status.CANCELED if how == "cancel" else Status.STOPPED), status.message
    runs.destroy()


class Commanded:
    """What the real controller commands of seven joints, cycle by cycle."""

    def __init__(self, rig, controller):
        from control_msgs.msg import JointTrajectoryControllerState as State

        self._inbox = Inbox.open(rig.client.node, State, f"{controller}/controller_state", 20_000)
        self._states = []
        rig.wait(self._drained)

    def _drained(self):
        self._states += self._inbox.drain()
        return self._states

    def speed(self):
        return max(map(abs, self._drained()[-1].reference.velocities), default=0.0)

    def steps(self):
        """The largest jumps of velocity and position that 10 rad/s² cannot explain."""
        states = self._drained()
        spans = np.diff([seconds(state.header.stamp) for state in states])[:, None]
        positions = np.array([state.reference.positions for state in states])
        velocities = np.array([state.reference.velocities or [0.0] * 7 for state in states])
        changes = np.abs(np.diff(velocities, axis=0))
        travelled = spans * (velocities[1:] + velocities[:-1]) / 2
        steps = (changes - 10.0 * spans).max(), np.abs(np.diff(positions, axis=0) - travelled).max()
        print(
            f"commanded: peak {np.abs(velocities).max():.3f} rad/s, at most {changes.max():.3f} in "
            f"a cycle; unexplained {steps[0]:.3f} rad/s and {steps[1]:.4f} rad"
        )
        return steps

    def assert_smooth(self):
        velocity, position = self.steps()
        assert velocity < 0.05, velocity
        assert position < 0.01, position
