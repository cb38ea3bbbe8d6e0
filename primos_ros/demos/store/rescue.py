"""The last chance for a take that exists only in memory, when its recorder is told to exit."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from primos_ros.demos.store.data_dir import Store
from primos_ros.demos.store.recording_session import INTERRUPTED, Session
from primos_ros.errors import PrimosError


def rescue(session: Session, *, stopped: bool) -> tuple[bool, str]:
    """Store the take on any disk that has room; excluded, unless the user had `stopped` it.

    Returns:
        Whether it is in its data set, and a sentence that says where it is.
    """
    take = session.take()
    if not stopped:
        take = take._replace(warnings=[INTERRUPTED, *take.warnings], complete=False)
    with suppress(PrimosError):
        return True, f"The take was kept as {session.keep(take)}."
    for disk in (os.environ.get("TMPDIR") or "/tmp", "/var/tmp", "/dev/shm"):
        store = Store(Path(disk, f"primos-rescued-{os.urandom(4).hex()}"))
        with suppress(PrimosError, OSError):
            store.data_dir.mkdir(mode=0o700)
            file = store.dataset_dir(session.dataset) / f"{session.keep(take, store)}.npz"
            return False, f"data_dir has no room, so the take is in {file}. Move it to safety."
        shutil.rmtree(store.data_dir, ignore_errors=True)
    return False, (
        f"No disk has room for the take of {take.demo.duration:.1f} s. It is lost, apart from "
        "what the next start recovers from its journal."
    )
