"""The cases that our simulator and ROS 2's controller pass, through the link.

The driver stamps with the monotonic clock. Where the link is stricter on purpose, test_traps.py has
the case instead.
"""

import pytest
from nodes.simulator import test_conformance as shared
from support.ros1.lab import LEFT, Ros1Lab
from support.ros1.linked import Linked

from primos_ros.nodes.common.local_system import LocalSystem

pytestmark = pytest.mark.ros1
bench = shared.bench
LEFT_OUT = ("scal", "named_twice", "jumps_into_the_middle", "succeeds_unchecked")
globals().update(
    (name, test)
    for name, test in vars(shared).items()
    if name.startswith("test_") and not any(word in name for word in LEFT_OUT)
)


class LinkedBench(Linked, shared.Bench):
    lead = 1.0  # the link rejects a goal that reaches it after its stamp

    def activate(self, active):
        self.lab.switch(**{"start" if active else "stop": ["right_arm_controller"]})


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    with Ros1Lab(folder / "lab") as lab, LocalSystem(folder) as system:
        lab.start_driver(clock="monotonic")
        lab.stall(LEFT)
        linked = LinkedBench(system, lab)
        linked.await_link()
        yield linked.connect()
        assert linked.end_link() == 0


_WELL_FORMED = shared.test_a_well_formed_goal_succeeds_unchecked_and_is_held


@pytest.mark.parametrize(
    ("points", "goal", "angle"),
    [case for case in _WELL_FORMED.pytestmark[0].args[1] if "NaN" not in case.id],
)
def test_a_well_formed_goal_succeeds_and_is_held(bench, points, goal, angle):
    _WELL_FORMED(bench, points, goal, angle)
