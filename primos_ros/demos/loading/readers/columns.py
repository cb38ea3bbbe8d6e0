"""Which named columns are joints: what is unambiguous, or else what the user says."""

from collections import Counter
from collections.abc import Sequence

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_gripper
from primos_ros.demos.loading.options import RADIANS_PER, ReadOptions, option
from primos_ros.demos.loading.readers.column_names import Label, label_of
from primos_ros.demos.names import matching, stem
from primos_ros.demos.samples.recording import NotARecording, Recording
from primos_ros.errors import InvalidInput, NotFound

ARM_JOINTS = 6  # so many columns that are called joints leave no doubt about the others
SERIES = 4  # so many names that differ only in a number are one quantity for each joint
_ORIENTATION = ("w", "a", "b", "c", "")  # what is left of roll, pitch and yaw is ""
_SCALES = RADIANS_PER | {"mm": 1e-3}

Columns = dict[int, Label]


def joint_columns(
    columns: Columns, options: ReadOptions, notes: list[str], *, tell_all: bool = False
) -> dict[int, str]:
    """The columns that hold joints, each with its joint's name.

    Doubtful columns that are left out get a note; with `tell_all`, velocities and the like too.

    Raises:
        InvalidInput: That is in doubt; the message lists the candidates.
    """
    chosen = _asked_for(columns, options.joints) if options.joints else _named(_sure(columns))
    name, count = Counter(chosen.values()).most_common(1)[0]
    if count > 1:
        raise InvalidInput(f"{count} columns are named {name!r}. Rename or remove all but one.")
    left_out = {
        at: label
        for at, label in columns.items()
        if at not in chosen and (tell_all or not (label.is_other or label.is_commanded))
    }
    if left_out and not options.joints:
        notes.append(f"Not read as joints: {_listed(left_out)}. {option('joints')} overrides that.")
    return chosen


def recording_of(
    chosen: dict[int, str], columns: Columns, values: Array, times: Array, notes: list[str]
) -> Recording:
    """From the (T, d) values of the `chosen` columns, in the units that their labels state."""
    units = {name: columns[column].unit for column, name in chosen.items()}
    scales = [
        1.0 if unit == "mm" and is_gripper(name) else _SCALES.get(unit, 1.0)
        for name, unit in units.items()
    ]
    positions = values if set(scales) == {1.0} else values * scales
    known = frozenset(name for name, unit in units.items() if unit)
    return Recording(list(units), positions, times, known_units=known, notes=notes, selected=True)


def _asked_for(columns: Columns, wanted: Sequence[str]) -> dict[int, str]:
    chosen: dict[int, str] = {}
    for word in wanted:
        asked = label_of(word)
        found = (
            {at: label for at, label in columns.items() if label == asked}
            or {
                at: label
                for at, label in columns.items()
                if label.name.casefold() == asked.name.casefold()
            }
            or {
                at: label
                for at, label in columns.items()
                if label.joint_name.casefold() == word.casefold()
            }
        )
        if found:
            chosen |= dict.fromkeys(_likeliest(found), asked.name)
            continue
        names = matching(word, [label.name for label in columns.values()])
        fitting = {
            at: label for name in names for at, label in columns.items() if label.name == name
        }
        if not fitting:
            raise NotFound.among("joint", word, [label.name for label in columns.values()])
        chosen |= _named(_likeliest(fitting))
    return chosen


def _likeliest(columns: Columns) -> Columns:
    """Without velocities and commands, unless there is nothing else."""
    columns = {at: label for at, label in columns.items() if not label.is_other} or columns
    return {at: label for at, label in columns.items() if not label.is_commanded} or columns


def _named(columns: Columns) -> dict[int, str]:
    """A word such as `pos` is no part of the names only if every joint has it."""
    marked = all(
        label.joint_name != label.name or is_gripper(label.name) for label in columns.values()
    )
    return {at: label.joint_name if marked else label.name for at, label in columns.items()}


def _sure(columns: Columns) -> Columns:
    possible = {at: label for at, label in columns.items() if not label.is_other}
    grippers = _likeliest(
        {
            at: label
            for at, label in possible.items()
            if is_gripper(label.name) and not label.is_axis
        }
    )
    rest = _likeliest({at: label for at, label in possible.items() if not is_gripper(label.name)})
    has_pose = sum(label.is_axis for label in columns.values()) > 1
    has_pose |= any(label.has(r"orientation|quat\w*") for label in columns.values())
    only_pose = has_pose and all(_could_be_pose(label, len(rest)) for label in rest.values())
    if only_pose or not (rest or grippers):
        holds = (
            "a position, perhaps with a quaternion or angles, and" if has_pose else "numbers, but"
        )
        raise NotARecording(
            f"It holds {holds} no joints. If some of {_listed(columns)} are joint positions, "
            f"name them with {option('joints')}."
        )
    joints = _called_joints(rest)
    if not joints:
        sure = not has_pose or all(label.is_body_part for label in rest.values())
        joints = rest
    else:
        most = len(joints) > max(2, len(rest) / 2)
        sure = len(joints) >= min(ARM_JOINTS, len(rest)) or most
    cores = {label.core for label in joints.values()}  # the same for a left and a right arm
    series = Counter(stem(core) for core in cores if stem(core) != core)
    lengths = [count for count in series.values() if count >= SERIES]
    if not sure or len(set(lengths)) < len(lengths):
        raise InvalidInput(
            f"It is not clear which columns are joints. Choose among {_listed(rest | grippers)} "
            f"with {option('joints')}, which takes names and patterns such as 'q*'."
        )
    return dict(sorted((joints | grippers).items()))


def _called_joints(columns: Columns) -> Columns:
    """Those that are called joints, or marked as positions; in a small arm, `wrist` too."""
    named = [at for at, label in columns.items() if label.is_joint]
    marked = [at for at, label in columns.items() if label.is_position and not label.is_axis]
    called = max(named, marked if len(marked) > 1 else [], key=len)
    small = 0 < len(called) < ARM_JOINTS
    return {
        at: label for at, label in columns.items() if at in called or (small and label.is_body_part)
    }


def _could_be_pose(label: Label, among: int) -> bool:
    numbered_axis = among == 3 and label.is_position and label.core.isdigit()
    return label.is_axis or (
        (numbered_axis or label.core in _ORIENTATION) and not label.is_body_part
    )


def _listed(columns: Columns) -> str:
    """The names, with a pattern for each numbered series."""
    names = [label.name for label in columns.values() if label.name]
    counts = Counter(map(stem, names))
    return ", ".join(dict.fromkeys(stem(n) if counts[stem(n)] >= SERIES else n for n in names))
