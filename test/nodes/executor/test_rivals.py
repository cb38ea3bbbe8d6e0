"""Writing off a killed rival, on a clock that the test sets."""

from types import SimpleNamespace

import pytest

from primos_ros.nodes.executor import rivals


@pytest.fixture
def look(monkeypatch):
    """Let seconds pass, look once with two listed, and say whether a rival is present."""
    clock, rivalry = SimpleNamespace(now=0.0), rivals.Rivalry()
    monkeypatch.setattr(rivals, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def look(seconds, heard=False):
        clock.now += seconds
        rivalry.update(2, heard)
        return rivalry.present

    return look


def test_a_pause_of_ours_is_not_held_against_a_rival(look):
    assert look(0.1)
    assert look(5.0)


def test_a_pause_of_ours_does_not_revive_one_that_was_written_off(look):
    assert [look(0.4) for _ in range(5)] == [True, True, True, False, False]
    assert not look(5.0)
    assert look(0.1, heard=True)
