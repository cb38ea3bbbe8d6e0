"""CSV, TSV and TXT: the header tells which program wrote the table."""

from pathlib import Path

from primos_ros.demos.loading.options import ReadOptions, option
from primos_ros.demos.loading.readers.clocks import from_bare_columns
from primos_ros.demos.loading.readers.tables import plain, plotjuggler, topic_echo
from primos_ros.demos.loading.readers.tables.table import Table
from primos_ros.demos.samples.recording import NotARecording, Recording


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in a text table."""
    table = Table(path)
    if topic_echo.prefixes_in(table):
        return topic_echo.read(table, options)
    if plotjuggler.TIME in table.header:
        return plotjuggler.read(table, options)
    if "%time" in table.header and not options.joints:
        raise NotARecording(
            "This `rostopic echo` holds no sensor_msgs/JointState. If some of its columns are "
            f"joint positions, name them with {option('joints')}."
        )
    width = len(table.row(0))
    named = sum(map(bool, table.header))
    if named > 2 or 2 * named >= width:  # otherwise it is at most a title
        return plain.read(table, options)
    table.header = []
    if topic_echo.is_bare_ros2_echo(table):
        return topic_echo.read(table, options)
    notes: list[str] = []
    table.drop_remarks(notes)
    recording = from_bare_columns(table.numbers(range(width)), options)
    recording.notes += notes
    return [recording]
