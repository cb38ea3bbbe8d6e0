#!/usr/bin/env python
"""Present Darias's goto, settings and kinesthetic as ros_control's standard interface.

Run it on Darias's computer, with the lab's workspace sourced: python darias_ros1.py
It has met only a stand-in for Darias. Movements stay locked until `primos doctor --probe` has
measured how the robot follows and stops. See docs/ros1.md of primos_ros.
"""

# It has to run on Python 2.7 too.
# ruff: noqa: UP004, UP010, UP024, UP031, B905, RUF005, RUF046
from __future__ import division

import bisect
import math
import threading
import time

import actionlib
import rospy
from actionlib_msgs.msg import GoalID, GoalStatus
from control_msgs.msg import FollowJointTrajectoryAction, JointTrajectoryControllerState
from control_msgs.msg import FollowJointTrajectoryResult as Result
from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController
from ias_robot_msgs import srv
from ias_robot_msgs.msg import GoToAction, GoToActionGoal, GoToGoal, State
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

GROUPS = {"right_arm": "RIGHT_ARM", "left_arm": "LEFT_ARM"}
COMMAND_MODE, GUIDING_MODE = 3, 4
STALE_SECONDS = 0.5
LONGEST_SECONDS = 600.0
NEAR = 0.01  # rad
LATE_GAP = 0.002  # rad that a movement may have gone before its goto is sent
DRIFT = 0.005  # rad that a joint at rest may move
PROBE_REACH, PROBE_SPEED = 0.15, 0.5  # rad and rad/s
EXTRA_DELAY = 0.05  # s by which a movement may be later than the probe's was
LOCKED = "Nothing moves until `primos doctor --probe` has measured how Darias follows and stops."
UNDER_WAY = (GoalStatus.PENDING, GoalStatus.ACTIVE, GoalStatus.PREEMPTING, GoalStatus.RECALLING)


def polynomial(span, first, last):
    """Coefficients by power of time between two states: a position, and derivatives if given."""
    order, rise = min(len(first), len(last)), last[0] - first[0]
    if order == 1:
        return [first[0], rise / span]
    rise, gain = rise - first[1] * span, (last[1] - first[1]) * span
    if order == 2:
        return [first[0], first[1], (3 * rise - gain) / span**2, (gain - 2 * rise) / span**3]
    rise, gain = rise - first[2] * span**2 / 2, gain - first[2] * span**2
    bend = (last[2] - first[2]) * span**2
    return [first[0], first[1], first[2] / 2] + [
        (a * rise + b * gain + c * bend) / span**power
        for power, a, b, c in ((3, 10, -4, 0.5), (4, -15, 7, -1), (5, 6, -3, 0.5))
    ]


class Curve(object):
    """A trajectory controller's path: from `state` at `begin`, through the points still ahead."""

    def __init__(self, begin, state, trajectory, joints, now):
        start = trajectory.header.stamp.to_sec() or now
        columns = [trajectory.joint_names.index(name) for name in joints]
        self.times, self.states, self.segments = [begin], [state], {}
        for point in trajectory.points:
            if start + point.time_from_start.to_sec() > now:
                given = [row for row in (point.positions, point.velocities) if row]
                given += [point.accelerations] if point.velocities and point.accelerations else []
                self.times.append(start + point.time_from_start.to_sec())
                self.states.append([[row[column] for row in given] for column in columns])

    def at(self, when, order=0):
        """Each joint's position, or its derivative of that order."""
        index = bisect.bisect_right(self.times, when)
        if not 0 < index < len(self.times):
            return [0.0 if order else joint[0] for joint in self.states[max(index - 1, 0)]]
        if (index, order) not in self.segments:
            span = self.times[index] - self.times[index - 1]
            joints = [polynomial(span, *ends) for ends in zip(*self.states[index - 1 : index + 1])]
            for _ in range(order):
                joints = [[power * c for power, c in enumerate(each)][1:] for each in joints]
            self.segments[index, order] = [(each + [0.0] * 6)[:6] for each in joints]
        t, joints = when - self.times[index - 1], self.segments[index, order]
        return [a + t * (b + t * (c + t * (d + t * (e + t * f)))) for a, b, c, d, e, f in joints]


class Darias(object):
    """The lab's interface. Its mode is one for the whole robot."""

    def __init__(self):
        prefix = rospy.get_param("~prefix", "/darias_control/darias")
        self.step = rospy.get_param("~step", 0.01)
        self.lock = threading.Lock()
        self.arms, self.guided, self.heard = [], set(), (None, 0.0)
        topic = rospy.get_param("~joint_state", prefix + "/joint_state")
        rospy.Subscriber(topic, rospy.AnyMsg, self.hear, tcp_nodelay=True)
        action = rospy.get_param("~goto", prefix + "/goto")
        # Or TCP may hold a second arm's goal, or a cancel, until the last one is acknowledged.
        self.undelayed = [
            rospy.Publisher(action + name, kind, tcp_nodelay=True, queue_size=10)
            for name, kind in (("/goal", GoToActionGoal), ("/cancel", GoalID))
        ]
        self.goto = actionlib.ActionClient(action, GoToAction)
        self.settings = rospy.ServiceProxy(prefix + "/settings", srv.SettingsUpdate)
        self.kinesthetic = rospy.ServiceProxy(prefix + "/kinesthetic", srv.Kinesthetic)
        information = rospy.ServiceProxy(prefix + "/information", srv.RobotInformation)
        rospy.loginfo("Waiting for Darias under %s.", prefix)
        information.wait_for_service()
        self.settings.wait_for_service()
        self.goto.wait_for_server()
        self.groups = {each.name: list(each.joints) for each in information().joint_space_control}
        self.guide(set())

    def hear(self, message):
        self.heard = message, time.time()  # decoding a thousand a second would fill a core

    def pose(self):
        """The measured positions by name; none if they are stale."""
        message, when = self.heard
        if time.time() - when > STALE_SECONDS:
            return {}
        state = JointState().deserialize(message._buff)
        return dict(zip(state.name, state.position))

    def busy(self):
        return any(arm.handle is not None for arm in self.arms)

    def set_mode(self, mode):
        request = srv.SettingsUpdateRequest()
        request.mask, request.settings.mode = request.MODE, mode
        self.mode_set = time.time()
        self.settings(request)

    def ensure_command_mode(self):
        """Another program may have changed the mode. Two arms that start together set it once."""
        with self.lock:
            if not self.busy() and time.time() - self.mode_set > STALE_SECONDS:
                self.set_mode(COMMAND_MODE)

    def guide(self, groups):
        """Free exactly these groups. If that fails, none is free."""
        self.set_mode(COMMAND_MODE)
        self.guided = set()
        if groups:
            self.guided = groups
            try:
                self.set_mode(GUIDING_MODE)
                for group in sorted(groups):
                    self.kinesthetic(teached_group=group, mirrored=False)
            except rospy.ServiceException:
                self.guide(set())
                raise


class Arm(object):
    """One group as a trajectory controller. Stopping is Darias's own, by cancelling its goto."""

    def __init__(self, darias, name):
        self.darias, self.group, self.joints = darias, GROUPS[name], darias.groups[GROUPS[name]]
        self.name, self.teaching = name + "_controller", name + "_kinesthetic"
        self.handle = self.sent = self.curve = self.notice = None
        self.held, self.sags = None, []  # where the last goto ended, and the arm's least distance
        rospy.set_param(self.name, {"joints": self.joints, "probe": "needed"})
        self.states = rospy.Publisher(
            self.name + "/state", JointTrajectoryControllerState, queue_size=10
        )
        self.notices = rospy.Publisher(self.name + "/not_ready", String, latch=True, queue_size=1)
        self.announce()
        action = self.name + "/follow_joint_trajectory"
        self.server = actionlib.ActionServer(
            action, FollowJointTrajectoryAction, self.begin, self.cancel, auto_start=False
        )
        self.server.start()
        rospy.Subscriber(self.name + "/command", JointTrajectory, lambda _: self.halt())
        rospy.Subscriber(action + "/cancel", GoalID, lambda goal: goal.id or self.halt())

    def announce(self):
        settings = rospy.get_param(self.name, {})
        self.probe, latest = settings.get("probe"), settings.get("delay", 0.25) + EXTRA_DELAY
        self.lags = [latest * step / 10 for step in range(11)]
        notice = "" if self.probe == "passed" else LOCKED
        if notice != self.notice:
            self.notice = notice
            self.notices.publish(notice)

    def begin(self, handle):
        trajectory = handle.get_goal().trajectory
        try:
            self.require_ready(trajectory)
            self.curve, samples = self.sample(trajectory)
            self.darias.ensure_command_mode()
            goal = self.goto(samples, stamped=not trajectory.header.stamp.is_zero())
        except (
            ValueError,
            IndexError,
            KeyError,
            EnvironmentError,
            rospy.ServiceException,
        ) as error:
            handle.set_rejected(Result(Result.INVALID_GOAL, str(error)))
        else:
            self.handle, self.sent = handle, self.darias.goto.send_goal(goal)
            self.held = None
            handle.set_accepted()

    def require_ready(self, trajectory):
        if self.handle is not None:
            self.halt()
            raise ValueError("Darias cannot change a running movement, so it was stopped.")
        if self.darias.guided or not set(self.joints) <= set(self.darias.pose()):
            raise ValueError("Darias is being hand-guided, or its joint states are stale.")
        if sorted(trajectory.joint_names) != sorted(self.joints):
            raise ValueError("The joints of %s are %s." % (self.group, ", ".join(self.joints)))
        if self.probe != "passed":
            self.announce()

    def sample(self, trajectory):
        """The curve from the present command, and its times and poses at every step."""
        pose, now = self.darias.pose(), rospy.get_time()
        rest = [(each, 0.0, 0.0) for each in self.held or [pose[name] for name in self.joints]]
        begin = trajectory.header.stamp.to_sec() or now
        curve = Curve(begin, rest, trajectory, self.joints, begin)
        span = curve.times[-1] - now
        if not 0 < span < LONGEST_SECONDS or sorted(set(curve.times)) != curve.times:
            raise ValueError("The times must rise from the start, and end within ten minutes.")
        count = int(math.ceil(span / self.darias.step))
        times = [now + self.darias.step * index for index in range(count + 1)]
        samples = [(when, curve.at(when)) for when in times]
        if not all(abs(sum(pose)) < 100 for _, pose in samples):
            raise ValueError("A position is no angle of a joint.")
        if self.probe != "passed" and not (self.probe == "running" and gentle(curve, times)):
            raise ValueError(LOCKED)
        return curve, samples

    def goto(self, samples, stamped):
        """The goal that begins now. Preparing it took time, which a stamp does not wait for."""
        goal = GoToGoal(group=self.group, weight=1.0)
        goal.type, goal.priority = goal.JOINT, goal.APPEND
        goal.states = [State(duration=self.darias.step, destination=at) for _, at in samples[1:]]
        now = rospy.get_time()
        if not stamped:
            self.curve.times = [when + now - samples[0][0] for when in self.curve.times]
            return goal
        passed = int((now - samples[0][0]) / self.darias.step) + 1
        goal.states, rest = goal.states[passed:], self.curve.at(self.curve.times[0])
        missed = [self.curve.at(when) for when in self.curve.times + [now] if when <= now]
        if not goal.states or any(abs(a - b) > LATE_GAP for at in missed for a, b in zip(at, rest)):
            raise ValueError("The movement could not be prepared before its start.")
        goal.states[0].duration = samples[passed + 1][0] - now
        return goal

    def cancel(self, handle):
        if self.handle is not None and handle == self.handle:
            self.halt()

    def halt(self, code=None, text=""):
        """Cancel every goto, whoever sent it, and end our goal: as aborted if there is a code."""
        with self.server.lock:
            self.darias.goto.cancel_all_goals()
            handle, self.handle = self.handle, None
            if handle is not None:
                self.sent.cancel()  # by its id, in case that it has not arrived yet
                (handle.set_aborted if code else handle.set_canceled)(Result(code or 0, text))

    def update(self, pose):
        with self.server.lock:
            if not set(self.joints) <= set(pose):
                if self.handle is not None:
                    self.halt(Result.INVALID_GOAL, "Darias's joint states are stale.")
                return
            state = JointTrajectoryControllerState(joint_names=self.joints)
            state.header.stamp = rospy.Time.now()
            state.actual.positions = state.desired.positions = [pose[name] for name in self.joints]
            state.desired.velocities = [0.0] * len(self.joints)
            if self.handle is not None:
                state.desired.positions = self.curve.at(state.header.stamp.to_sec())
                state.desired.velocities = self.curve.at(state.header.stamp.to_sec(), 1)
                self.judge(pose)
            elif self.held:
                self.review_held(state.actual.positions)
            if self.group in self.darias.guided:
                self.held = None
            else:
                self.states.publish(state)

    def review_held(self, measured):
        """A soft arm stands off its command. One that moves further off has been given another."""
        sags = [abs(a - b) for a, b in zip(measured, self.held)]
        if any(sag > least + DRIFT for sag, least in zip(sags, self.sags)):
            self.held = None
        self.sags = [min(pair) for pair in zip(sags, self.sags)]

    def beyond(self, bounds, pose, when):
        """The joints that are further than their bounds from the curve at that time."""
        wanted = dict(zip(self.joints, self.curve.at(when)))
        named = [each for each in bounds if each.name in wanted]
        return [b.name for b in named if 0 < b.position < abs(wanted[b.name] - pose[b.name])]

    def judge(self, pose):
        goal, status, now = self.handle.get_goal(), self.sent.get_goal_status(), rospy.get_time()
        overdue = now - self.curve.times[-1]
        off = self.beyond(goal.path_tolerance if overdue < 0 else goal.goal_tolerance, pose, now)
        if overdue < 0 and off:  # being late is not leaving the path
            tries = (self.beyond(goal.path_tolerance, pose, now - lag) for lag in self.lags)
            off = min(tries, key=len)
        if status not in UNDER_WAY + (GoalStatus.SUCCEEDED,):
            self.halt(Result.INVALID_GOAL, "Darias ended the goto with status %d." % status)
        elif overdue < 0 and off:
            self.halt(Result.PATH_TOLERANCE_VIOLATED, "%s left the path." % off[0])
        elif overdue >= 0 and not off and status == GoalStatus.SUCCEEDED:
            handle, self.handle = self.handle, None
            self.held = self.curve.at(now)
            self.sags = [abs(pose[name] - at) for name, at in zip(self.joints, self.held)]
            handle.set_succeeded(Result())
        elif overdue > (goal.goal_time_tolerance.to_sec() or 1.0):
            self.halt(Result.GOAL_TOLERANCE_VIOLATED, "Darias did not arrive in time.")


def gentle(curve, times):
    """Whether only the last joint moves, a little and slowly."""
    rest = curve.at(times[0])
    reach = [NEAR] * (len(rest) - 1) + [PROBE_REACH]
    return all(
        abs(position - start) <= bound and abs(speed) <= PROBE_SPEED
        for when in times
        for position, speed, start, bound in zip(curve.at(when), curve.at(when, 1), rest, reach)
    )


def main():
    rospy.init_node("darias_ros1")
    darias = Darias()
    arms = darias.arms
    arms += [Arm(darias, name) for name in sorted(GROUPS) if GROUPS[name] in darias.groups]

    def list_controllers(request):
        states = []
        for arm in arms:
            free = arm.group in darias.guided
            for name, running in ((arm.name, not free), (arm.teaching, free)):
                state = "running" if running else "stopped"
                states.append(ControllerState(name=name, state=state, type="darias_ros1"))
        return {"controller": states}

    def switch_controller(request):
        start, stop = set(request.start_controllers), set(request.stop_controllers)
        free = {arm.group for arm in arms if arm.teaching in start and arm.name in stop}
        stiff = {arm.group for arm in arms if arm.name in start and arm.teaching in stop}
        if len(start) + len(stop) != 2 * len(free | stiff) or darias.busy():
            return {"ok": False}
        darias.guide((darias.guided | free) - stiff)
        return {"ok": True}

    def leave():
        for arm in arms:
            if arm.handle is not None:
                arm.halt(Result.INVALID_GOAL, "darias_ros1.py was ended.")
        if darias.guided:
            darias.guide(set())
        time.sleep(0.2)  # for the cancellation to leave

    def announce(event):
        for arm in arms:
            try:
                arm.announce()
            except EnvironmentError:  # the master is away
                return

    rospy.Service("controller_manager/list_controllers", ListControllers, list_controllers)
    rospy.Service("controller_manager/switch_controller", SwitchController, switch_controller)
    rospy.Timer(rospy.Duration(0.5), announce)
    rospy.on_shutdown(leave)
    rospy.loginfo("Ready. %s", LOCKED)
    while not rospy.is_shutdown():
        pose = darias.pose()
        for arm in arms:
            arm.update(pose)
        time.sleep(0.02)


if __name__ == "__main__":
    main()
