import json
import math
import random
import resource
import shutil
import warnings
from pathlib import Path

import pytest

from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.errors import InvalidInput, NotFound, StorageError


@pytest.fixture
def log(tmp_path):
    return RolloutLog(Path(shutil.copy(Path(__file__).with_name("rollouts_v1.jsonl"), tmp_path)))


def test_a_log_of_version_1_opens_whole(log):
    done, refused = log.read()
    assert (done["alpha"], done["movement_slowing"]) == ([0.5, 3.0], 1.25)
    assert done["outcomes"] == {"grams": 52, "spilt": 2}
    assert refused["result"] == "INVALID_REQUEST"


def test_a_correction_wins_and_the_first_reading_stays_in_the_file(log):
    log.report("3bef0ca68f18", {"grams": 60})
    assert log.read()[0]["outcomes"]["grams"] == 60
    assert '"grams": 52.0' in log.path.read_text()
    for unknown in ("", "3bef", "23551a3c7cd564c0"):
        with pytest.raises(NotFound):
            log.report(unknown, {"grams": 1})


def test_values_that_json_lacks_are_written_as_text(log):
    log.add({"id": "", "alpha_asked": [math.inf, 1.0]})
    assert log.read()[-1]["alpha_asked"] == ["inf", 1]


def test_a_write_that_the_disk_cuts_short_leaves_the_log_readable(log):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (log.path.stat().st_size + 10, limits[1]))
    try:
        with pytest.raises(StorageError, match="full"):
            log.add({"id": "lost"})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    log.add({"id": "next"})
    assert [entry["id"] for entry in log.read()] == ["3bef0ca68f18", "", "next"]


def test_a_newer_log_is_refused_clearly(log):
    log.path.write_text(log.path.read_text() + '{"version": 3, "kind": "x", "id": ""}\n')
    with pytest.raises(InvalidInput, match="newer"):
        log.read()


def test_the_rollout_after_a_torn_line_is_whole(log):
    log.path.write_text(log.path.read_text() + '{"version": 1, "kind": "rollout", "ti')
    log.add({"id": "next"})
    assert json.loads(log.path.read_text().splitlines()[-1])["id"] == "next"
    with pytest.warns(UserWarning, match="rollouts_v1.jsonl has 1 damaged"):
        assert [entry["id"] for entry in log.read()] == ["3bef0ca68f18", "", "next"]


def test_a_rollout_that_version_1_glued_to_a_torn_line_is_recovered(log):
    text = log.path.read_text()
    log.path.write_text(text[:90] + text)
    with pytest.warns(UserWarning, match="damaged"):
        assert log.read()[0]["outcomes"] == {"grams": 52, "spilt": 2}


def test_a_movement_whose_end_was_never_logged_shows_as_unfinished(tmp_path):
    log = RolloutLog(str(tmp_path / "log.jsonl"))
    log.sent({"id": "a", "alpha": [1.0]})
    log.add({"id": "a", "alpha": [1.0], "result": "OK"})
    log.sent({"id": "b", "alpha": [2.0]})
    assert [(each["id"], each["result"]) for each in log.read()] == [
        ("a", "OK"),
        ("b", "UNFINISHED"),
    ]


def test_a_cut_or_a_flipped_bit_costs_a_line_and_never_changes_a_number(tmp_path):
    log = RolloutLog(tmp_path / "log.jsonl")
    for number in range(4):
        log.add({"id": str(number), "alpha": [number / 7], "outcomes": {"grams": 50.0 + number}})
    whole, text = log.read(), log.path.read_bytes()
    rng = random.Random(0)
    for _ in range(1000):
        place, flipped = rng.randrange(len(text)), bytearray(text)
        flipped[place] ^= 1 << rng.randrange(8)
        for damaged, least in ((flipped, 3), (text[:place], text[:place].count(b"\n"))):
            log.path.write_bytes(damaged)
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                good = log.read()
            assert len(good) >= least
            assert all(rollout in whole for rollout in good)
            assert len(good) == 4 or len(damaged) < len(text) or "log.jsonl" in str(warned[0])


def test_a_log_of_version_2_opens_whole():
    (rollout,) = RolloutLog(Path(__file__).with_name("rollouts_v2.jsonl")).read()
    assert (rollout["outcomes"], rollout["context"]) == ({"grams": 52, "spilt": 2}, {"height": 0.3})
