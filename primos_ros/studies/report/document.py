"""The page's markup, style, scripts and data, put together into one file."""

import json
import shlex
from collections.abc import Iterable, Mapping
from importlib.resources import files
from string import Template
from typing import Any

from primos_ros.files import signature
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.optional import needs
from primos_ros.studies.report.content import report_data

SCRIPTS = (
    *("numbers", "charts", "model", "outcomes", "kinematics"),
    *("stage", "map", "joints", "explorer", "details", "main"),
)


def report_html(
    model: PriMo,
    robot: Robot | None = None,
    *,
    rollouts: Iterable[Mapping[str, Any]] = (),
    model_file: str = "MODEL",
    robot_file: str = "",
) -> str:
    """The page. It loads nothing, and its scripts write users' names only as text.

    Args:
        robot: To show in three dimensions, and to say which α its planner refuses.
        rollouts: As `RolloutLog.read` gives them. Those of other models are left out.
        model_file: For the commands that the page offers,
        robot_file: and likewise what `--robot` takes; by default the robot's name.

    Raises:
        InvalidInput: The model's joints are not the robot's.
        MissingDependency: There is a robot, but Plotly is not installed.
    """
    library = ""
    if robot:
        with needs("plotly", "Showing the robot"):
            from plotly.offline import get_plotlyjs

        library = get_plotlyjs()
    words = {
        "model": shlex.quote(model_file),
        "robot": robot and shlex.quote(robot_file or robot.name),
    }
    data = {**report_data(model, robot, rollouts), "words": words}
    parts = files("primos_ros.studies.report") / "page"
    return Template((parts / "report.html").read_text("utf-8")).substitute(
        signature=signature("report"),
        style=(parts / "report.css").read_text("utf-8"),
        # Without "<", no name can end the element that holds the data.
        data=json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c"),
        library=library,
        script="\n".join((parts / f"{name}.js").read_text("utf-8") for name in SCRIPTS),
    )
