import pytest
from support.sketches import sketches

from primos_ros.model import PriMo


@pytest.fixture(scope="session")
def demos():
    return sketches()


@pytest.fixture(scope="session")
def model(demos):
    return PriMo.fit(demos, 3)
