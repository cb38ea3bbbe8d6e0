"""Labs on the real controller manager, with mock hardware."""

import pytest
from support.stack_checks import lab_to_attach_to, running_lab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as rig:
        yield rig


@pytest.fixture
def theirs(tmp_path_factory):
    with lab_to_attach_to(tmp_path_factory.mktemp("theirs")) as rig:
        yield rig
