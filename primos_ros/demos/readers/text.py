"""CSV, TSV and TXT: the header tells which program wrote the table."""

from pathlib import Path

from primos_ros.demos.options import ReadOptions, option
from primos_ros.demos.readers import echoes, plain, plotjuggler
from primos_ros.demos.readers.clocks import from_bare_columns
from primos_ros.demos.readers.table import Table
from primos_ros.demos.recording import NotARecording, Recording


def read(path: Path, options: ReadOptions) -> list[Recording]:
    """The recordings in a text table."""
    table = Table(path)
    if echoes.prefixes_in(table):
        return echoes.read(table, options)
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
    if echoes.is_bare_ros2_echo(table):
        return echoes.read(table, options)
    notes: list[str] = []
    table.drop_remarks(notes)
    recording = from_bare_columns(table.numbers(range(width)), options)
    recording.notes += notes
    return [recording]
