"""Fixtures for every test."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which are not ours to redistribute."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PRIMOS_RECORDINGS", default))
    if not folder.is_dir():
        pytest.skip("the real recordings are absent; PRIMOS_RECORDINGS names their folder")
    return folder
