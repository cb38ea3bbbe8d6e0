"""PlotJuggler's export: a column for each series, empty wherever it has no sample."""

import re

from primos_ros.demos.loading.options import ReadOptions
from primos_ros.demos.loading.readers.tables import topic_echo
from primos_ros.demos.loading.readers.tables.table import Table
from primos_ros.demos.loading.readers.unnamed import joint_names
from primos_ros.demos.samples.recording import NotARecording, Recording

TIME = "__time"
_POSITIONS = (
    re.compile(r"(?P<topic>.*)/(?P<joint>[^/]+)/position"),
    re.compile(r"(?P<topic>.*)/position[./\[](?P<number>\d+)\]?"),
    re.compile(r"(?P<topic>.*)/position/(?P<joint>[^/]{2,})"),  # one letter is a pose's axis
)


def read(table: Table, options: ReadOptions) -> list[Recording]:
    """The recording of one joint state topic."""
    topics: dict[str, dict[int, dict[str, str]]] = {}
    for column, text in enumerate(table.header):
        matches = (pattern.fullmatch(text) for pattern in _POSITIONS)
        if match := next(filter(None, matches), None):
            topics.setdefault(match["topic"], {})[column] = match.groupdict()
    if not topics:
        raise NotARecording(
            "This PlotJuggler export holds no joint positions. Export the position series of a "
            "sensor_msgs/JointState topic, such as /joint_states/<joint>/position."
        )
    topic = options.choose_topic(list(topics))
    series = topics[topic]
    columns = sorted(series, key=lambda column: int(series[column].get("number", 0)))
    notes: list[str] = []
    names = [series[column].get("joint", "") for column in columns]
    if not all(names):
        names = joint_names(len(columns), options, notes)
    table.drop_remarks(notes)
    fields = topic_echo.fields_of(table.header)
    stamps, received = topic_echo.clocks_of(table, fields, f"{topic.lower()}/", options, notes)
    return [Recording(names, table.numbers(columns), stamps, received, notes=notes)]
