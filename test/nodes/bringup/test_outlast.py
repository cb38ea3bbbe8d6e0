"""The keeper that ends ros2_control after the executor, with plain processes for both."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from primos_ros.nodes.bringup import outlast

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the launch files need Linux")

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


@contextmanager
def kept(*command):
    with (
        subprocess.Popen(["cat"], **PIPES) as first,
        subprocess.Popen(
            [sys.executable, "-m", outlast.__name__, str(first.pid), *command],
            start_new_session=True,
            **PIPES,
        ) as keeper,
    ):
        yield first, keeper


def echoes(keeper):
    print("here", file=keeper.stdin, flush=True)
    return keeper.stdout.readline() == "here\n"


def test_the_command_hears_no_signal_until_the_other_process_has_ended():
    with kept("cat") as (first, keeper):
        assert echoes(keeper)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            os.killpg(keeper.pid, number)
            assert echoes(keeper)
        first.kill()  # and not reaped
        assert keeper.wait(20) == 128 + signal.SIGINT


def test_a_command_that_fails_passes_its_status_on():
    with kept("sh", "-c", "exit 3") as (_, keeper):
        assert keeper.wait(20) == 3


def test_a_killed_keeper_leaves_no_command_behind():
    with kept("cat") as (_, keeper):
        assert echoes(keeper)
        keeper.kill()
        assert keeper.stdout.read() == ""
