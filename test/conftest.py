"""Fixtures for every test."""

import atexit
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from primos_ros.nodes.common.isolation import confine_to_this_computer, reserve_domain

# Whatever the shell has set, not even a test that forgets its LocalSystem can reach a robot.
confine_to_this_computer()
_domain, _reservation = reserve_domain()
atexit.register(_reservation.close)
os.environ["ROS_DOMAIN_ID"] = str(_domain)

# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# scripts/run sets this where no ROS can be had; anywhere else a missing ROS is a failure.
collect_ignore = ["nodes", "stack"] if os.environ.get("PRIMOS_WITHOUT_ROS") else []

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_configure(config):
    # Linux shares the CPU between sessions, and each node has one. Workers in one would starve.
    if hasattr(config, "workerinput"):
        os.setsid()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which are not ours to redistribute."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PRIMOS_RECORDINGS", default))
    if not folder.is_dir():
        pytest.skip("the real recordings are absent; PRIMOS_RECORDINGS names their folder")
    return folder


@pytest.fixture(autouse=True)
def ros_home(tmp_path_factory, monkeypatch):
    """Commands keep rollouts there by default, and must not find another test's or the user's."""
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("ros_home")))


@pytest.fixture
def system(tmp_path):
    """A LocalSystem with no node started yet, and tmp_path/data as its data_dir."""
    from primos_ros.nodes.common.local_system import LocalSystem

    with LocalSystem(tmp_path / "data") as system:
        yield system
        for name in system.processes:
            print(f"--- {name}\n{system.output(name)}")  # shown when a test fails
