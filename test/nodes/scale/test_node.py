"""The scale node on a pseudo-terminal."""

import os
import select
import signal
import time
import tty

import pytest
from std_msgs.msg import Float64

from primos_ros.nodes.client import Client
from primos_ros.nodes.scale.balance import Balance
from primos_ros.nodes.scale.protocols import PROTOCOLS


class Cable:
    """A pseudo-terminal under a fixed name, as udev gives a USB adapter."""

    def __init__(self, path):
        self.path = path
        self.plug()

    def plug(self):
        self.end, self._far = os.openpty()
        tty.setraw(self._far)
        self.path.symlink_to(os.ttyname(self._far))

    def unplug(self):
        self.path.unlink()
        os.close(self.end)
        os.close(self._far)

    def asked(self):
        return os.read(self.end, 100) if select.select([self.end], [], [], 0)[0] else b""

    def send(self, data):
        os.write(self.end, data)


@pytest.fixture
def cable(tmp_path):
    cable = Cable(tmp_path / "balance")
    yield cable
    cable.unplug()


def test_the_node_asks_reconnects_and_never_repeats_a_reading(system, cable):
    node = system.start("scale", port=str(cable.path))
    heard = []
    with Client(system.namespace, domain_id=system.domain_id) as client:
        client.node.create_subscription(Float64, "scale", lambda m: heard.append(m.data), 100)

        def answer_until_heard(grams):
            def answered():
                if b"SI\r\n" in cable.asked():
                    cable.send(b"S D %10.4f kg\r\n" % (grams / 1000))
                return grams in heard

            assert client.wait(answered, 30), system.output("scale")

        answer_until_heard(125.0)
        cable.unplug()
        assert client.wait(lambda: "its port fails" in system.output("scale"), 30)
        heard.clear()
        cable.plug()
        answer_until_heard(250.0)
        node.send_signal(signal.SIGSTOP)
        cable.send(b"S S      999.0 g\r\n")
        client.wait(lambda: False, 0.5)
        node.send_signal(signal.SIGCONT)
        answer_until_heard(500.0)
    assert set(heard) == {250.0, 500.0}


def test_a_line_whose_start_was_missed_is_not_read_as_a_smaller_weight(cable):
    balance, readings = Balance(str(cable.path), PROTOCOLS["ohaus"], 9600, "8N1"), []
    deadline = time.monotonic() + 10
    balance.readings()
    cable.send(b"3.4 g\r\n" + b"\xff" * 500 + b"7 g\r\n   12")
    cable.send(b"3.4 g ?\r\n")
    while not readings and time.monotonic() < deadline:
        readings += balance.readings()
    assert readings == [(123.4, False)]


@pytest.mark.parametrize(
    ("parameters", "cause"), [({}, "`port`"), ({"port": "x", "protocol": "morse"}, "mt-sics")]
)
def test_a_bad_setting_ends_the_node_with_its_cause(system, parameters, cause):
    assert system.start("scale", **parameters).wait(30) == 1
    assert cause in system.output("scale")
