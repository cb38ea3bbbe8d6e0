"""`primos robot`: write the YAML for your own arm, or show what is checked for a robot."""

import argparse
import math
from pathlib import Path

from primos_ros.cli.output import Output
from primos_ros.errors import InvalidInput
from primos_ros.files import atomic_write


def _assignment(text: str) -> tuple[str, str]:
    name, found, value = text.partition(":=")
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME:=VALUE")
    return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    init = actions.add_parser("init", help="write the YAML for a URDF or xacro")
    init.add_argument("urdf", type=Path, metavar="FILE", help="the robot's URDF or xacro")
    init.add_argument("-o", "--output", type=Path, help="default: FILE's name with .yaml, here")
    init.add_argument("--overwrite", action="store_true", help="replace an existing YAML")
    init.add_argument("--joints", nargs="+", default=[], help="the arm's joints; default: found")
    init.add_argument(
        "--xacro", nargs="+", type=_assignment, default=[], metavar="NAME:=VALUE", help="arguments"
    )
    init.add_argument(
        "--packages",
        nargs="+",
        type=Path,
        default=[],
        metavar="DIR",
        help="folders that hold the packages that the description names",
    )
    init.add_argument(
        "--recordings",
        nargs="+",
        type=Path,
        default=[],
        metavar="PATH",
        help="recordings of this arm, from which to propose home, a cup and a bowl",
    )
    init.add_argument("--angle-unit", choices=("rad", "deg"), help="of those, if they do not say")
    init.add_argument("--topic", help="their joint state topic, where there are several")
    init.add_argument("--rate", type=float, metavar="HZ", help="for recordings without times")
    show = actions.add_parser("show", help="load a robot, and say what is and is not checked")
    show.add_argument("robot", help="lwr, darias, or the path of a robot's YAML")
    for action in (init, show):
        action.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object"
        )


def run(arguments: argparse.Namespace) -> Output:
    return _show(arguments.robot) if arguments.action == "show" else _init(arguments)


def _init(arguments: argparse.Namespace) -> Output:
    from primos_ros.motion.robot.init.template import make_template

    file = arguments.output or Path(arguments.urdf.name.split(".")[0] + ".yaml")
    if file.resolve() == arguments.urdf.resolve():
        raise InvalidInput(f"{file} is the description itself. Choose another output.")
    demos = []
    if arguments.recordings:
        from primos_ros.cli.recordings import add_recording_arguments, load_recordings

        reading = argparse.ArgumentParser()
        add_recording_arguments(reading)
        given = {key: getattr(arguments, key) for key in ("angle_unit", "topic", "rate")}
        paths = ["--", *map(str, arguments.recordings)]
        demos = load_recordings(reading.parse_args(paths, argparse.Namespace(**given)))
    template = make_template(
        arguments.urdf, file, arguments.joints, dict(arguments.xacro), arguments.packages, demos
    )
    with atomic_write(file, overwrite=arguments.overwrite) as stream:
        stream.write(template.text.encode())
    try:
        shown = _show(str(file.resolve()))
    except InvalidInput as error:
        shown = Output({"error": str(error)}, f"Complete it before use. {error}", 1)
    text = "\n".join([f"Wrote {file}.", *template.notes, shown.text])
    return Output({"file": str(file), "notes": template.notes} | shown.data, text, shown.status)


def _show(source: str) -> Output:
    from primos_ros.motion import Robot

    robot, rows = Robot.load(source), []
    lines = [f"{robot.name}, with {len(robot.shapes)} collision shapes"]
    for name, arm in robot.arms.items():
        limits = robot.limits(arm.joint_names)
        lines.append(f"{name}, moved by {arm.controller}:")
        columns = limits.lower, limits.upper, limits.velocity, limits.acceleration
        for joint, *values in zip(arm.joint_names, *columns, strict=True):
            keys = ("lower", "upper", "velocity", "acceleration")
            finite = [value if math.isfinite(value) else None for value in values]
            rows.append({"name": joint, "arm": name} | dict(zip(keys, finite, strict=True)))
            reach = "endless" if finite[0] is None else "{:.3f} to {:.3f} rad".format(*values)
            lines.append("  {}: {}, {:.2f} rad/s, {:g} rad/s²".format(joint, reach, *values[2:]))
    for name, gripper in robot.grippers.items():
        lines.append(f"{name}, moved by {gripper.action}:")
        lines += [f"  {each.name}: {each.lower:.3f} to {each.upper:.3f}" for each in gripper.joints]
    obstacles = list(dict.fromkeys(shape.name for shape in robot.scene.obstacles))
    lines.append(f"Cup: {f'in {robot.cup.link}' if robot.cup else 'none'}")
    lines.append(f"Obstacles: {', '.join(obstacles) or 'none'}")
    data = {
        "name": robot.name,
        "joints": rows,
        "grippers": {name: [j.name for j in each.joints] for name, each in robot.grippers.items()},
        "cup": robot.cup.link if robot.cup else None,
        "obstacles": obstacles,
        "scene_measured": robot.scene_measured,
        "caveats": robot.caveats,
    }
    return Output(data, "\n".join([*lines, *robot.caveats, robot.simulation_note]).strip())
