"""The grippers of a robot's YAML."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from primos_ros.motion.robot.limits import read_joint_limits
from primos_ros.motion.robot.urdf import Joint
from primos_ros.motion.robot.yaml_field import Field


@dataclass(frozen=True)
class GripperJoint:
    """A joint that a gripper drives. Positions are in rad, or in m if it slides.

    Attributes:
        home: Where it stands in a simulator at first, and wherever it is not measured.
        channel: The column of the recordings that holds it.
        recorded: What that column reads at `lower` and at `upper`.
    """

    name: str
    lower: float
    upper: float
    velocity: float
    home: float
    channel: str
    recorded: tuple[float, float]


@dataclass(frozen=True)
class Gripper:
    """Joints behind one action server.

    Attributes:
        action: The server's name.
        controller: The joint_trajectory_controller that serves it; None for a `GripperCommand`.
        max_effort: For a `GripperCommand`; 0 leaves it to the driver.
    """

    joints: tuple[GripperJoint, ...]
    action: str
    controller: str | None
    max_effort: float


def gripper_joint_names(fields: Field) -> list[str]:
    """The description's names of the joints under `grippers`."""
    grippers = fields["grippers"].entries().values()
    return [item.text() for gripper in grippers for item in gripper["joints"].items()]


def read_grippers(
    fields: Field,
    joints: Mapping[str, Joint],
    renamed: Mapping[str, str],
    arm_controllers: Collection[str],
) -> dict[str, Gripper]:
    """The grippers by name. `renamed` has the driver's name for each of the description's."""
    grippers = {}
    for name, field in fields["grippers"].entries().items():
        given = field.entries(("joints", "controller", "command", "max_effort", "channel"))
        items = field["joints"].items()
        if not items:
            raise field["joints"].error("is missing: list the joints that the gripper drives")
        if ("controller" in given) == ("command" in given):
            raise field.error(
                "needs either `controller`, a joint_trajectory_controller, or `command`, the name "
                "of a GripperCommand action"
            )
        if "command" in given and len(items) > 1:
            raise field["joints"].error("must be one joint, as a GripperCommand has one position")
        controller = field["controller"].text() if "controller" in given else None
        if controller in arm_controllers:
            raise field["controller"].error(
                "moves an arm. Give the gripper its own, or list its joint in that arm"
            )
        grippers[name] = Gripper(
            tuple(_read_joint(item, field["channel"], fields, joints, renamed) for item in items),
            f"{controller}/follow_joint_trajectory" if controller else field["command"].text(),
            controller,
            field["max_effort"].number(0.0, 0.0),
        )
    return grippers


def _read_joint(
    item: Field,
    channel: Field,
    fields: Field,
    joints: Mapping[str, Joint],
    renamed: Mapping[str, str],
) -> GripperJoint:
    name = item.text()
    joint, limits = joints.get(name), fields["limits"]["joints"][name]
    if joint is None and limits.value is None:
        raise item.error(
            f"is {name}, which the description lacks. Correct it, or give that joint's lower, "
            f"upper and velocity under limits.joints.{name}"
        )
    if joint is not None and (joint.kind == "fixed" or joint.mimic):
        raise item.error(f"is {name}, which is fixed or mimics another. Name the driven joint")
    lower, upper, velocity = read_joint_limits(joint.limits if joint else {}, limits)
    channel.entries(("name", "range"))
    ends = [end.number() for end in channel["range"].items()] or [lower, upper]
    if len(ends) != 2 or ends[0] == ends[1]:
        raise channel["range"].error("must be two values: those at the joint's lower and upper end")
    return GripperJoint(
        renamed[name],
        lower,
        upper,
        velocity,
        fields["home"][name].number(min(max(0.0, lower), upper), lower, upper),
        renamed[name] if channel["name"].value is None else channel["name"].text(),
        (ends[0], ends[1]),
    )
