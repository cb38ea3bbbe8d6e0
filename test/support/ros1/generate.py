"""Generate rospy's classes for the packages that Debian lacks: generate.py FOLDER.

ias_robot_msgs is not public. The fields here are those that dariaspy uses; their order, types and
constants are invented.
"""

import sys
from pathlib import Path

import genmsg
from genmsg.msg_loader import load_msg_from_string, load_srv_from_string
from genpy.generator import msg_generator

POINTS = "; ".join(
    f"trajectory_msgs/JointTrajectoryPoint {name}" for name in ("desired", "actual", "error")
)
STATE = f"Header header; string[] joint_names; {POINTS}"


def action(name, goal, result, feedback):
    parts = {"Goal": goal, "Result": result, "Feedback": feedback}
    types = {name + part: fields for part, fields in parts.items()}
    for part in parts:
        tag = "GoalID goal_id" if part == "Goal" else "GoalStatus status"
        fields = f"Header header; actionlib_msgs/{tag}; {name}{part} {part.lower()}"
        types[f"{name}Action{part}"] = fields
    whole = "; ".join(f"{name}Action{part} action_{part.lower()}" for part in parts)
    return types | {f"{name}Action": whole}


PACKAGES = {
    "control_msgs": {
        "JointTolerance": "string name; float64 position; float64 velocity; float64 acceleration",
        "JointTrajectoryControllerState": STATE,
        **action(
            "FollowJointTrajectory",
            "trajectory_msgs/JointTrajectory trajectory; JointTolerance[] path_tolerance; "
            "JointTolerance[] goal_tolerance; duration goal_time_tolerance",
            "int32 SUCCESSFUL=0; int32 INVALID_GOAL=-1; int32 INVALID_JOINTS=-2; "
            "int32 OLD_HEADER_TIMESTAMP=-3; int32 PATH_TOLERANCE_VIOLATED=-4; "
            "int32 GOAL_TOLERANCE_VIOLATED=-5; int32 error_code; string error_string",
            STATE,
        ),
    },
    "controller_manager_msgs": {
        "HardwareInterfaceResources": "string hardware_interface; string[] resources",
        "ControllerState": "string name; string state; string type; "
        "HardwareInterfaceResources[] claimed_resources",
        "ListControllers": "---; ControllerState[] controller",
        "LoadController": "string name; ---; bool ok",
        "SwitchController": "int32 BEST_EFFORT=1; int32 STRICT=2; string[] start_controllers; "
        "string[] stop_controllers; int32 strictness; bool start_asap; float64 timeout; "
        "---; bool ok",
    },
    "indigo_manager_msgs": {
        "ControllerState": "string name; string state; string type; string hardware_interface; "
        "string[] resources",
        "ListControllers": "---; ControllerState[] controller",
        "SwitchController": "int32 BEST_EFFORT=1; int32 STRICT=2; string[] start_controllers; "
        "string[] stop_controllers; int32 strictness; ---; bool ok",
    },
    "ias_robot_msgs": {
        "State": "float64[] destination; float64 duration",
        "Settings": "int8 mode",
        "Group": "string name; string[] joints",
        **action(
            "GoTo",
            "uint8 CART=1; uint8 JOINT=2; uint8 APPEND=3; string group; uint8 priority; "
            "uint8 type; float32 weight; State[] states",
            "bool success",
            "float32 progress",
        ),
        "SettingsUpdate": "uint32 MODE=4; uint32 mask; Settings settings; ---",
        "Kinesthetic": "bool mirrored; string teached_group; ---",
        "RobotInformation": "---; Group[] joint_space_control",
    },
}
INSTALLED = ("std_msgs", "actionlib_msgs", "trajectory_msgs")


def generate(folder):
    context = genmsg.MsgContext.create_default()
    search = {name: [f"/usr/share/{name}/msg"] for name in INSTALLED}
    for package, types in PACKAGES.items():
        modules = {"msg": [], "srv": []}
        for name, fields in types.items():
            text, full = fields.replace("; ", "\n"), f"{package}/{name}"
            if "---" in text:
                spec = load_srv_from_string(context, text, full)
                parts, lines = (spec.request, spec.response), modules["srv"]
            else:
                spec = load_msg_from_string(context, text, full)
                parts, lines = (spec,), modules["msg"]
            genmsg.load_depends(context, spec, search)
            for part in parts:
                lines += msg_generator(context, part, search)
            if "---" in text:
                lines.append(
                    f"class {name}: _type = {full!r}; _request_class = {name}Request; "
                    f"_response_class = {name}Response; "
                    f"_md5sum = {genmsg.compute_md5(context, spec)!r}"
                )
        (folder / package).mkdir(parents=True)
        (folder / package / "__init__.py").touch()
        for module, lines in modules.items():
            (folder / package / f"{module}.py").write_text("\n".join(lines) + "\n")


generate(Path(sys.argv[1]))
