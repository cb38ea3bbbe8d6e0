"""gazebo.launch.py, headless."""

import json
import subprocess

import numpy as np
import pytest
from std_msgs.msg import Float64
from support.goals import RawController, point
from support.launching import GAZEBO, Launched, require
from support.lwr import JOINTS, LWR, REACH
from support.rig import Rig
from support.stack_checks import (
    DARIAS,
    LEFT,
    RIGHT,
    Commanded,
    both_arms_move_together,
    interrupt,
    record_fit_execute,
    use_swings,
)

from primos_ros.demos.store.data_dir import Store
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.model import PriMo
from primos_ros.nodes.backend import RosBackend
from primos_ros.nodes.common.messages import seconds
from primos_ros.sim.teacher import teach

pytestmark = [pytest.mark.ros_stack, pytest.mark.timeout(900)]


def in_gazebo(folder, **arguments):
    require(GAZEBO)
    with Launched(folder, "gazebo", **arguments) as launched:
        yield Rig(launched.ready())
        assert launched.interrupt() == 0
        assert not launched.survivors()


def test_sigterm_to_the_launch_alone_leaves_no_process(tmp_path):
    require(GAZEBO)
    with Launched(tmp_path, "gazebo", robot="lwr") as launched:
        launched.ready().process.terminate()
        launched.await_end()


class TestLwr:
    @pytest.fixture(scope="class")
    def rig(self, tmp_path_factory):
        yield from in_gazebo(tmp_path_factory.mktemp("lwr"), robot="lwr")

    @pytest.fixture(autouse=True)
    def _reset(self, rig):
        rig.client.call("simulator/reset")

    def test_record_fit_and_execute(self, rig):
        record_fit_execute(rig, "arm_controller", JOINTS, LWR.home, REACH)

    @pytest.mark.parametrize("how", ["cancel", "stop"])
    def test_an_interruption_brakes_without_a_velocity_step(self, rig, how):
        use_swings(rig, "long", JOINTS, LWR.home, 2 * REACH, duration=4.0)
        commanded = Commanded(rig, "arm_controller")
        interrupt(rig, how, lambda: commanded.speed() > 0.9)
        rig.watch(0.2)
        commanded.assert_smooth()
        _, positions, velocities = rig.track(JOINTS)
        # Not asserted: on a busy computer /clock reaches the controller in bursts.
        print(f"measured: at most {np.abs(np.diff(velocities, axis=0)).max():.3f} rad/s in a cycle")
        assert np.abs(velocities[-1]).max() < 0.01
        assert positions[-1, 0] < 1.3  # well before the turn at 1.6

    def test_the_controllers_own_cancel_does_make_that_step(self, rig):
        arm = RawController(rig, "arm_controller", JOINTS)
        commanded = Commanded(rig, "arm_controller")
        handle = arm.send(point(3.0, positions=LWR.home + 2.5 * REACH, velocities=0 * REACH))
        rig.wait(lambda: commanded.speed() > 0.9)
        handle.cancel_goal_async()
        arm.ending(handle)
        rig.watch(0.1)
        assert commanded.steps()[0] > 0.3

    def test_a_second_run_in_another_namespace_does_not_meet_it(self, rig, tmp_path):
        with Launched(tmp_path, "gazebo", beside=rig.system, robot="lwr", namespace="b") as second:
            other = Rig(second.ready())
            use_swings(other, "swing", JOINTS, LWR.home, REACH)
            rig.forget()
            other.client.execute([0.0, 0.0])
            assert np.ptp(other.track(JOINTS)[1][:, 0]) > 0.7
            assert np.ptp(rig.track(JOINTS)[1], axis=0).max() < 1e-3
            for topic in ("/clock", "/b/clock", "/joint_states", "/b/joint_states"):
                assert rig.client.node.count_publishers(topic) == 1
        use_swings(rig, "swing", JOINTS, LWR.home, REACH)
        rig.client.execute([0.0, 0.0])


class TestDarias:
    @pytest.fixture(scope="class")
    def rig(self, tmp_path_factory):
        yield from in_gazebo(tmp_path_factory.mktemp("darias"))

    @pytest.fixture(scope="class")
    def model(self, rig):
        model = PriMo.fit(teach(DARIAS, 20), n_components=3)
        model.save(Store(rig.system.data_dir).model_path("pour"))
        return model

    def test_both_arms_move_together(self, rig):
        both_arms_move_together(rig)

    def test_an_agent_pours_much_as_in_the_embedded_simulator(self, rig, model):
        rig.client.load_model("pour")
        backends, poured = (RosBackend(model, rig.client), SimBackend(model)), []
        for grams in (40, 100, 160):
            for backend in backends:
                backend.reset(seed=0)
                poured.append(
                    backend.run(model.alpha_for({"grams": grams}).alpha).outcomes["grams"]
                )
        print("grams in Gazebo and MuJoCo by turns:", poured)
        gazebo, mujoco = np.reshape(poured, (3, 2)).T
        assert (np.diff(gazebo) > 20).all()
        assert np.abs(gazebo - mujoco).max() <= 40

    def test_primos_learn_reaches_a_target_with_nobody_at_the_terminal(self, rig, model):
        rig.client.load_model("pour")
        rig.client.call("executor/resume")
        path = Store(rig.system.data_dir).model_path("pour")
        command = ["primos", "learn", "--json", "--model", path, "--target", "grams=120"]
        printed = subprocess.check_output(
            [*command, "--seed", "0"], env=rig.system.environment, stdin=subprocess.DEVNULL
        )
        result = json.loads(printed)
        print("grams by rollout:", [each["outcomes"]["grams"] for each in result["history"]])
        assert result["reached"]
        assert abs(result["outcomes"]["grams"] - 120) <= 10

    def test_reset_in_mid_pour_restores_arm_and_pearls_and_time_goes_on(self, rig, model):
        readings = []
        rig.client.node.create_subscription(Float64, "scale", lambda m: readings.append(m.data), 1)
        rig.client.load_model("pour")
        rig.client.call("executor/resume")
        rig.client.call("simulator/reset", seed=0)
        alpha = model.alpha_for({"grams": 180}).alpha
        rig.forget()
        pouring = rig.client.send("executor/execute", alpha=alpha.tolist())
        assert rig.client.wait(lambda: readings[-1] > 20, 240)
        rig.system.service_call("simulator/reset", "Reset", "{seed: 0}")
        assert rig.result(pouring).status.code == pouring.result().status.MOTION_FAILED
        rig.watch(0.3)
        assert (np.diff([seconds(state.header.stamp) for state in rig.states()]) >= 0).all()
        assert np.abs(rig.track(RIGHT + LEFT)[1][-1] - DARIAS.home).max() < 2e-3
        rig.client.wait(lambda: readings[-1] == 0, 30)
        assert readings[-1] == 0
        rig.client.call("executor/resume")
        (again,) = rig.client.execute(alpha).rollout.outcomes
        print("grams after the reset:", again.value)
        assert again.value > 180  # of 200, though over 20 had left the cup before
