"""A stand-in for Darias's own interface, as dariaspy uses it. The behaviour is our guess.

goto joins its states by straight lines. ~flaws may list "cut corners" and "ignore cancel".
"""

import bisect
import itertools

import actionlib
import rospy
from hardware import Hardware
from ias_robot_msgs import srv
from ias_robot_msgs.msg import GoToAction, Group

PREFIX = "/darias_control/darias"
BLEND_SECONDS = 0.15  # before and after each instant, when it cuts corners


class Darias:
    def __init__(self):
        self.hardware = Hardware(f"{PREFIX}/joint_state")
        joints = self.hardware.joints
        self.groups = {"RIGHT_ARM": joints[15:22], "LEFT_ARM": joints[37:44]}
        self.groups["RIGHT_HAND"], self.running = joints[:15], {}
        self.set_mode(0)
        self.server = actionlib.ActionServer(
            f"{PREFIX}/goto", GoToAction, self.on_goal, self.on_cancel, auto_start=False
        )
        self.server.start()
        groups = [Group(name, joints) for name, joints in self.groups.items()]
        rospy.Service(f"{PREFIX}/settings", srv.SettingsUpdate, self.on_settings)
        rospy.Service(f"{PREFIX}/kinesthetic", srv.Kinesthetic, self.on_kinesthetic)
        rospy.Service(
            f"{PREFIX}/information", srv.RobotInformation, lambda _: {"joint_space_control": groups}
        )

    def set_mode(self, mode):
        self.mode = mode
        rospy.set_param("~free", [])

    def on_settings(self, request):
        if request.mask == request.MODE:
            self.set_mode(request.settings.mode)
        return {}

    def on_kinesthetic(self, request):
        assert self.mode == 4
        rospy.set_param("~free", [*rospy.get_param("~free"), request.teached_group])
        return {}

    def on_goal(self, handle):
        goal = handle.get_goal()
        if (self.mode, goal.type, goal.priority) != (3, goal.JOINT, goal.APPEND):
            handle.set_rejected()
            return
        durations = (state.duration for state in goal.states)
        times = list(itertools.accumulate(durations, initial=self.hardware.now()))
        poses = [[self.hardware.command[name] for name in self.groups[goal.group]]]
        poses += [state.destination for state in goal.states]
        handle.set_accepted()
        self.running[goal.group] = handle, times, poses, rospy.get_param("~flaws", [])

    def on_cancel(self, handle):
        group = handle.get_goal().group
        if group in self.running and "ignore cancel" not in self.running[group][3]:
            del self.running[group]
        handle.set_canceled()

    def update(self, now):
        with self.server.lock:
            for group, (handle, times, poses, flaws) in list(self.running.items()):
                blend = BLEND_SECONDS if "cut corners" in flaws else 0.0
                near = [between(times, poses, now - blend * step) for step in (0, 1, 2)]
                pose = [sum(joint) / 3 for joint in zip(*near, strict=True)]
                self.hardware.command.update(zip(self.groups[group], pose, strict=True))
                if now > times[-1] + 2 * blend:
                    del self.running[group]
                    if handle.get_goal_status().status == 1:
                        handle.set_succeeded()


def between(times, poses, when):
    index = min(max(bisect.bisect_right(times, when), 1), len(times) - 1)
    share = min(max((when - times[index - 1]) / (times[index] - times[index - 1]), 0), 1)
    return [a + share * (b - a) for a, b in zip(poses[index - 1], poses[index], strict=True)]


rospy.init_node("fake_arm", disable_rosout=True)
darias = Darias()
darias.hardware.run(darias.update)
