"""The doctor on a lab with one arm, and a link whose settings do not match it."""

import pytest
from support.ros1.lab import RIGHT, Ros1Lab
from support.ros1.linked import Linked

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.nodes.doctor.ros1 import check_link
from primos_ros.nodes.doctor.ros1_names import suggest


@pytest.mark.parametrize("master", ["robot-pc", "robot-pc:11311", "http://", "http://pc:port"])
def test_a_malformed_master_is_refused(master):
    with pytest.raises(InvalidInput, match="ROS_MASTER_URI"):
        suggest(master)


@pytest.mark.ros1
def test_it_names_what_is_wrong_and_suggests_what_is_right(system, tmp_path):
    def problems():
        return [each.message for each in check_link(linked.client) if each.level == "problem"]

    with Ros1Lab(tmp_path / "lab") as lab:
        lab.start_driver(["right"], clock="monotonic")
        wrong = {"joint_states": "/lwr/joint_states", "controllers.arm": "right_arm_controller"}
        linked = Linked(system, lab, robot="lwr", **wrong)
        linked.await_link("right_arm_controller")
        topic, joints = problems()
        assert "/joint_states." in topic.partition("The master has joint states on:")[2]
        assert "has the joints R_SFE" in joints

        (tmp_path / "lab.yaml").write_text(suggest(lab.master))
        suggested = Lab.load(str(tmp_path / "lab.yaml"))
        assert (suggested.ros1_master, suggested.joint_states) == (lab.master, "/joint_states")
        assert suggested.arms["right"].controller == "/right_arm_controller"
        assert not suggested.arms["right"].teaching_controller
        assert list(suggested.robot.arms["right"].joint_names) == RIGHT

        lab.end("master")
        (master,) = problems()
        assert f"The master at {lab.master} does not answer" in master
        with pytest.raises(NotReady, match="does not answer"):
            suggest(lab.master)
        assert linked.end_link() == 0
