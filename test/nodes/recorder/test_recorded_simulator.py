"""Recorder and simulator together. `colcon test` leaves this out, since rosdep has no MuJoCo."""

import numpy as np
from support.journals import journaled

from primos_ros.demos.store.data_dir import Store


def test_a_simulator_at_full_speed_is_recorded_in_its_own_time(system):
    system.start("recorder")
    system.start("simulator", robot="lwr", speed=1000.0)
    client = system.client()
    assert client.offers("simulator/reset", 30)
    client.call("recorder/start", dataset="fast")
    assert client.wait(lambda: journaled(system, since=0) > 3000, 60)
    response = client.call("recorder/stop")
    steps = np.diff(Store(system.data_dir).load("fast")[0].times)
    np.testing.assert_allclose(steps, np.median(steps), rtol=1e-3)
    assert (response.gaps, response.warnings) == (0, [])
