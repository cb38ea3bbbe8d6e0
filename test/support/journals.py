"""What a running recorder has written so far."""

from primos_ros.demos.store.data_dir import Store
from primos_ros.demos.store.journal import Journal


def journaled(system, since):
    (file,) = Store(system.data_dir).journal_dir.glob("*.journal")
    with file.open("rb") as opened:
        parts = Journal(file, opened).read()[2]
    return sum(int((part.stamps > since).sum()) for part in parts)
