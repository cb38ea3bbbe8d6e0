"""A model, an executor and something for it to move, for tests against running nodes."""

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState

from primos_ros.demos import Demonstration
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.demos.store.data_dir import Store
from primos_ros.model import PriMo
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds

PATIENCE = 30.0
# A busy test machine can starve a simulator for longer than a robot's driver would ever pause.
EXECUTOR = {"use_sim_time": True, "max_state_age": 2.0}


def swings(joint_names, start, reach, duration=2.0):
    """Synthetic demonstrations that swing out by about `reach` and back; grams grow with it."""
    rng = np.random.default_rng(0)
    times = np.linspace(0, duration, 100)
    bump = np.sin(np.pi * times / duration)[:, None] ** 2
    demos = []
    for number, size in enumerate(np.linspace(0.8, 1.2, 8)):
        positions = start + rng.normal(0, 0.004, len(start)) + bump * size * np.asarray(reach)
        demos.append(
            Demonstration(times, positions, joint_names, {"grams": 100 * size}, f"swing_{number}")
        )
    return demos


def store_model(data_dir, name, demos):
    model = PriMo.fit(demos, n_components=2)
    model.save(Store(data_dir).model_path(name))
    return model


class Rig:
    """A client on a LocalSystem, with an independent record of the joint states."""

    def __init__(self, system):
        self.system, self.client = system, system.client()
        self._inbox = Inbox.open(self.client.node, JointState, "joint_states", depth=20_000)
        self._setter = self.client.node.create_client(SetParameters, "simulator/set_parameters")
        self._states, self._sag = [], None

    def wait(self, condition):
        assert self.client.wait(condition, PATIENCE)

    def result(self, future):
        self.wait(future.done)
        return future.result()

    def await_ready(self):
        """Until the executor has heard the joint states and found its controllers."""
        self.wait(lambda: self.client.call("executor/describe").status.message == "Ready.")

    def forget(self):
        self.states()
        self._states.clear()

    def states(self):
        self._states += self._inbox.drain()
        return self._states

    def track(self, names):
        """Times, positions and velocities of these joints since `forget`."""
        states = [state for state in self.states() if set(names) <= set(state.name)]
        rows = [(state, [state.name.index(name) for name in names]) for state in states]
        return (
            np.array([seconds(state.header.stamp) for state in states]),
            np.array([np.array(state.position)[columns] for state, columns in rows]),
            np.array([np.array(state.velocity)[columns] for state, columns in rows]),
        )

    def speed(self):
        states = self.states()
        return max(map(abs, states[-1].velocity)) if states else 0.0

    def watch(self, duration):
        """Let `duration` seconds of joint states arrive."""
        count = len(self.states())
        self.wait(lambda: len(self.states()) > count)
        until = seconds(self.states()[-1].header.stamp) + duration
        self.wait(lambda: seconds(self.states()[-1].header.stamp) >= until)

    def assert_still(self, names):
        self.forget()
        self.watch(0.3)
        assert np.ptp(self.track(names)[1], axis=0).max() < 2e-3

    def under_way(self, speed=0.5, **request):
        """Send `execute` and return its future once some joint is that fast."""
        self.forget()
        future = self.client.send("executor/execute", **{"alpha": [0.0, 0.0], **request})
        self.wait(lambda: self.speed() > speed or future.done())
        assert not future.done(), future.result().status.message
        return future

    def faults(self, **faults):
        """Set the simulator's faults; those not named are cleared."""
        arms = ("inactive_arms", "stalled_arms", "silent_arms", "frozen_arms")
        cleared = {name: [""] for name in arms} | {"speed_scaling": 1.0}
        if self._sag is not None:
            cleared["sag"] = [0.0] * len(self._sag)
        self._sag = faults.get("sag")
        self.wait(self._setter.service_is_ready)
        parameters = [
            Parameter(name, value=value).to_parameter_msg()
            for name, value in (cleared | faults).items()
        ]
        answer = self.result(self._setter.call_async(SetParameters.Request(parameters=parameters)))
        assert all(each.successful for each in answer.results)

    def restore(self):
        """Undo whatever a test did, for the next one on the same nodes."""
        self.faults()
        self.client.call("executor/stop")
        self.client.call("simulator/reset")
        self.client.call("executor/resume")
        self.await_ready()
        self.forget()

    def log(self):
        return RolloutLog(Store(self.system.data_dir).log_dir / "rollouts.jsonl").read()
