import math
import resource
import shutil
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


@pytest.mark.parametrize(
    ("line", "cause"),
    [('{"version": 2, "kind": "x", "id": ""}', "newer"), ("{cut", "Line 4 .* damaged")],
)
def test_a_newer_or_damaged_log_is_refused_clearly(log, line, cause):
    log.path.write_text(f"{log.path.read_text()}{line}\n")
    with pytest.raises(InvalidInput, match=cause):
        log.read()
