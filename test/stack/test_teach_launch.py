"""Hand-guiding on the real controller manager, with mock hardware."""

import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Float64MultiArray
from support.launching import CONTROL, NO_SCENE, Launched, hear_ctrl_c, require, write_yaml
from support.stack_checks import (
    GUIDED,
    HOME,
    LAB,
    LAB_NAMES,
    REACH,
    RIGHT,
    WRIST,
    active_controllers,
    use_swings,
)

from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import NotReady, Stopped
from primos_ros.nodes.doctor.controllers import ask
from primos_ros.nodes.executor.hand_guiding import JUMP_PARAMETER, TRAIL

pytestmark = [pytest.mark.ros_stack, pytest.mark.timeout(600)]


@pytest.fixture
def rig(lab):
    yield lab
    lab.client.call("executor/teach", enable=False)


def guide_by_hand(rig):
    """Turn the wrist on by some 0.3 rad, let go, and return the pose."""
    hand = rig.client.node.create_publisher(Float64MultiArray, "hand/commands", 1)
    rig.wait(hand.get_subscription_count)

    def push(speed):
        hand.publish(Float64MultiArray(data=(speed * WRIST).tolist()))
        rig.forget()
        rig.watch(0.1)
        return rig.track(RIGHT)[1]

    start = push(0.0)[-1, 6]
    rig.wait(lambda: push(0.5)[-1, 6] > start + 0.3)
    rig.wait(lambda: np.ptp(push(0.0)[:, 6]) == 0)
    return rig.track(RIGHT)[1][-1]


def test_after_hand_guiding_the_arm_stays_where_it_was_left(rig):
    use_swings(rig, "right", RIGHT, HOME, REACH)
    rig.client.execute([0.0, 0.0])
    rig.client.call("executor/teach", enable=True)
    left_at = guide_by_hand(rig)
    rig.client.call("executor/teach", enable=True)  # asking twice changes nothing
    assert "right_arm_controller" not in active_controllers(rig.client)
    for service in ("executor/resume", "executor/park"):
        with pytest.raises(Stopped, match="hand-guided"):
            rig.client.call(service)
    rig.forget()
    rig.client.call("executor/teach", enable=False)
    rig.watch(0.5)
    # Unlike a good driver, the mock does not reset its command when it changes mode.
    assert np.abs(rig.track(RIGHT)[1] - left_at).max() < 1e-6
    assert active_controllers(rig.client) == {"right_arm_controller", "left_arm_controller"}
    assert rig.client.call("executor/describe").stopped
    rig.client.call("executor/resume")
    rig.client.execute([0.0, 0.0])


def test_the_holder_trails_a_guided_arm_and_leaves_a_resting_one_alone(rig):
    commands, node = [], rig.client.node
    topic = "right_arm_controller_holder/commands"
    listener = node.create_subscription(Float64MultiArray, topic, commands.append, 1000)
    rig.client.call("executor/teach", enable=True)
    try:
        rig.watch(0.3)
        assert not commands
        left_at = guide_by_hand(rig)
        assert np.abs(commands[-1].data - left_at).max() <= TRAIL
    finally:
        rig.client.call("executor/teach", enable=False)
        node.destroy_subscription(listener)


def test_an_arm_that_runs_away_when_freed_is_switched_back(rig):
    pull = rig.client.node.create_publisher(Float64MultiArray, "hand/commands", 1)
    rig.wait(pull.get_subscription_count)

    def command(speed, until):
        message = Float64MultiArray(data=(speed * WRIST).tolist())
        rig.wait(lambda: pull.publish(message) or until())

    rig.forget()
    reply = rig.client.send("executor/teach", enable=True)
    command(1.0, reply.done)
    assert "ran away" in reply.result().status.message
    assert active_controllers(rig.client) == {"right_arm_controller", "left_arm_controller"}
    assert np.ptp(rig.track(RIGHT)[1][:, 6]) < 0.3
    reply = rig.client.send("executor/teach", enable=True)
    command(0.0, reply.done)  # the mock keeps its last speed


def test_after_a_killed_executor_the_next_knows_of_the_free_arm_and_ctrl_c_stiffens_it(
    theirs, tmp_path
):
    rig = theirs
    robot = write_yaml(tmp_path / "robot.yaml", NO_SCENE | {"ros": LAB_NAMES})
    attach = {"beside": rig.system, "robot": robot, "arms": "right"}
    with Launched(tmp_path / "first", "nodes", **attach) as first:
        first.ready().client().call("executor/teach", enable=True)
        os.kill(first.pid_of("executor"), signal.SIGKILL)
        first.await_end()
    guide_by_hand(rig)
    with Launched(tmp_path / "second", "nodes", namespace="again", **attach) as second:
        assert second.verdict() == "not ready"
        assert "not ready. The arm is FREE" in second.output()
        with pytest.raises(Stopped, match="hand-guided"):
            second.client().call("executor/resume")
        left_at = guide_by_hand(rig)
        rig.forget()
        assert second.interrupt() == 0
        assert "The arm is stiff." in second.output()
    rig.watch(0.2)
    assert np.abs(rig.track(RIGHT)[1] - left_at).max() < 1e-6
    assert active_controllers(rig.client) == {"right_arm_controller", "left_arm_controller"}


def test_primos_teach_frees_the_arm_records_and_stiffens_it_after_ctrl_c(rig, tmp_path):
    said = tmp_path / "said.txt"
    command = ["primos", "teach", "guided", "--arm", "right", "--rest", "0.3", "--namespace", "lab"]
    with said.open("wb") as log, ExitStack() as cleanup:
        teach = cleanup.enter_context(
            subprocess.Popen(
                command,
                env=rig.system.environment,
                stdin=subprocess.PIPE,
                stderr=log,
                preexec_fn=hear_ctrl_c,
            )
        )
        cleanup.callback(teach.kill)

        def expect(text, count=1, answer=None):
            assert rig.client.wait(lambda: said.read_text().count(text) >= count, 60), text
            if answer is not None:
                os.write(teach.stdin.fileno(), f"{answer}\n".encode())

        expect("press Enter to free it", answer="")
        for take, grams in enumerate((40, 80), start=1):
            expect(f"Take {take}:", answer="")
            expect("Ready: move the arm.", take)
            left_at = guide_by_hand(rig)
            expect("Enter keeps it", take, answer=grams)
        expect("Take 3:")
        rig.forget()
        teach.send_signal(signal.SIGINT)
        rig.wait(lambda: teach.poll() is not None)
    assert "The arm is stiff." in said.read_text()
    rig.watch(0.2)
    assert np.abs(rig.track(RIGHT)[1] - left_at).max() < 1e-6
    assert active_controllers(rig.client) == {"right_arm_controller", "left_arm_controller"}
    demos = Store(rig.system.data_dir).load("guided")
    assert [demo.outcomes["grams"] for demo in demos] == [40, 80]
    assert all(np.ptp(demo.positions[:, 6]) > 0.29 for demo in demos)


@pytest.mark.parametrize(
    ("settings", "verdict", "refusal"),
    [
        ({"driver_resets_command": True}, "ready", ""),
        ({"holder": False}, "not ready", "right_arm_controller_holder is not loaded"),
        # The manager refuses a second claim on the positions, as a driver with one mode would.
        ({"teaching_parameters": {"interface_name": "position"}}, "ready", "beside a holder"),
    ],
    ids=["the driver resets", "declined", "refused"],
)
def test_without_a_holder_the_yaml_must_vouch_for_the_driver(tmp_path, settings, verdict, refusal):
    require((*CONTROL, "forward_command_controller"))
    ros = LAB | {"arms": {"right": GUIDED | settings}}
    robot = write_yaml(tmp_path / "robot.yaml", NO_SCENE | {"ros": ros})
    with Launched(tmp_path, "darias", robot=robot, use_mock_hardware="true", arms="right") as mock:
        assert mock.verdict() == verdict
        client = mock.client()
        if refusal:
            with pytest.raises(NotReady, match=f"{refusal}.*driver_resets_command"):
                client.call("executor/teach", enable=True)
        else:
            client.call("executor/teach", enable=True)
            assert active_controllers(client) == {"hand"}
            client.call("executor/teach", enable=False)
        assert active_controllers(client) == {"right_arm_controller"}


def test_hand_guiding_is_refused_with_a_controller_that_would_jump_back(rig):
    from controller_manager_msgs.srv import SwitchController

    def set_jump(value):
        request = {"parameters": [Parameter(JUMP_PARAMETER, value=value).to_parameter_msg()]}
        answer = ask(rig.client, SetParameters, "right_arm_controller/set_parameters", **request)
        assert answer.results[0].successful

    def switch(on, off):
        names = {"activate_controllers": [on], "deactivate_controllers": [off]}
        service = "controller_manager/switch_controller"
        assert ask(rig.client, SwitchController, service, strictness=2, **names).ok

    set_jump(True)
    try:
        with pytest.raises(NotReady, match="could jump back"):
            rig.client.call("executor/teach", enable=True)
        # Switched past the executor it does jump, so the test above could fail.
        switch("hand", "right_arm_controller")
        left_at = guide_by_hand(rig)
        switch("right_arm_controller", "hand")
        rig.watch(0.3)
        assert left_at[6] - rig.track(RIGHT)[1][-1, 6] > 0.25
    finally:
        set_jump(False)


def test_teaching_is_rehearsed_with_no_set_up_and_apart_from_the_labs_network(
    tmp_path, monkeypatch
):
    require((*CONTROL, "forward_command_controller"))
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    monkeypatch.setenv("CYCLONEDDS_URI", str(tmp_path / "lab.xml"))
    with Launched(tmp_path, "darias", use_mock_hardware="true") as mock:
        mock.verdict()
        for process in ("executor", "ros2_control_node"):
            environment = Path(f"/proc/{mock.pid_of(process)}/environ").read_bytes()
            assert not re.search(b"ROS_STATIC_PEERS|CYCLONEDDS_URI", environment)
        options = ["--arm", "right", "--countdown", "0.5", "--takes", "1", "--json"]
        taught = subprocess.run(
            ["primos", "teach", "pours", *options],
            env=mock.environment,
            input="\n",
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert "The arm is free (right)" in taught.stderr
        assert 20 < json.loads(taught.stdout)["outcomes"]["demo_0001"]["grams"] < 200
        client = mock.client()
        client.call("executor/teach", enable=True)
        assert mock.interrupt() == 0  # our own ros2_control outlasts that too
        assert "The arm is stiff." in mock.output()
