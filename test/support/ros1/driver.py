"""A stand-in for ros_control and its position trajectory controller, traps included.

Like the original it steps to a first point at a future stamp, rushes after an old stamp, passes NaN
on, and lets the command run on after an abort. With ~indigo, its manager has the older services.
"""

import importlib
import math

import actionlib
import rospy
from control_msgs.msg import FollowJointTrajectoryAction, JointTrajectoryControllerState
from control_msgs.msg import FollowJointTrajectoryResult as Result
from controller_manager_msgs.srv import LoadController
from darias_ros1 import Curve
from hardware import Hardware
from trajectory_msgs.msg import JointTrajectory


class Idle:
    """Any other controller; it commands nothing."""

    running = False

    def __init__(self, hardware, name):
        self.hardware, self.name = hardware, name

    def activate(self, running):
        self.running = running

    def update(self, now):
        pass


class Follower(Idle):
    def __init__(self, hardware, name):
        super().__init__(hardware, name)
        self.joints, self.goal, self.reported = rospy.get_param(f"{name}/joints"), None, 0.0
        self.states = rospy.Publisher(f"{name}/state", JointTrajectoryControllerState, queue_size=9)
        self.server = actionlib.ActionServer(
            f"{name}/follow_joint_trajectory",
            FollowJointTrajectoryAction,
            self.on_goal,
            lambda handle: self.on_command(JointTrajectory()) if handle == self.goal else None,
            auto_start=False,
        )
        self.server.start()
        rospy.Subscriber(f"{name}/command", JointTrajectory, self.on_command, tcp_nodelay=True)

    def activate(self, running):
        with self.server.lock:
            self.follow(JointTrajectory())
            self.running = running

    def at(self, when):
        """Each joint's commanded position, velocity and acceleration."""
        curve = [self.curves[0], *(each for each in self.curves if each.times[0] <= when)][-1]
        return list(zip(*(curve.at(when, order) for order in range(3)), strict=True))

    def follow(self, trajectory):
        """Replace the path from the stamp on; an empty one holds the measured pose."""
        now = self.hardware.now()
        if trajectory.points:
            begin = max(now, trajectory.header.stamp.to_sec())
            curve = Curve(begin, self.at(begin), trajectory, self.joints, now)
            if len(curve.times) == 1:
                return False
            self.curves = [*self.curves[-3:], curve]
        else:
            held = [(self.hardware.position[name], 0.0, 0.0) for name in self.joints]
            self.curves = [Curve(now, held, trajectory, [], now)]
        if self.goal is not None:
            self.goal.set_canceled(Result())
            self.goal = None
        return True

    def on_command(self, trajectory):
        with self.server.lock:
            if self.running:
                self.follow(trajectory)

    def on_goal(self, handle):
        trajectory = handle.get_goal().trajectory
        if self.running and sorted(trajectory.joint_names) != sorted(self.joints):
            handle.set_rejected(Result(error_code=Result.INVALID_JOINTS))
        elif not (self.running and self.follow(trajectory)):
            handle.set_rejected(Result(error_code=Result.INVALID_GOAL))
        else:
            handle.set_accepted()
            self.goal = handle

    def update(self, now):
        with self.server.lock:
            if not self.running:
                return
            state = JointTrajectoryControllerState(joint_names=self.joints)
            state.desired.positions, state.desired.velocities, _ = zip(*self.at(now), strict=True)
            state.actual.positions = [self.hardware.position[name] for name in self.joints]
            if self.goal is not None:
                self.judge(now - self.curves[-1].times[-1])
            self.hardware.command.update(zip(self.joints, state.desired.positions, strict=True))
            if now - self.reported >= 0.02:
                state.header.stamp, self.reported = rospy.Time.from_sec(now), now
                self.states.publish(state)

    def judge(self, overdue):
        goal, hardware = self.goal.get_goal(), self.hardware
        off = any(
            0 < each.position < abs(hardware.command[each.name] - hardware.position[each.name])
            for each in (goal.path_tolerance if overdue < 0 else goal.goal_tolerance)
        )
        patience = goal.goal_time_tolerance.to_sec() if overdue >= 0 else -math.inf
        if off and overdue > patience:
            code = Result.PATH_TOLERANCE_VIOLATED if overdue < 0 else Result.GOAL_TOLERANCE_VIOLATED
            self.goal.set_aborted(Result(error_code=code))
        elif not off and overdue >= 0:
            self.goal.set_succeeded(Result())
        else:
            return
        self.goal = None


def main():
    rospy.init_node("fake_arm", disable_rosout=True)
    hardware, controllers = Hardware("joint_states"), {}
    package = "indigo_manager_msgs" if rospy.get_param("~indigo") else "controller_manager_msgs"
    msg, srv = (importlib.import_module(f"{package}.{kind}") for kind in ("msg", "srv"))

    def load(request):
        kind = rospy.get_param(f"{request.name}/type")
        follows = kind.endswith("JointTrajectoryController")
        controller = (Follower if follows else Idle)(hardware, request.name)
        controller.type, controllers[request.name] = kind, controller
        return {"ok": True}

    def switch(request):
        if not {*request.start_controllers, *request.stop_controllers} <= set(controllers):
            return {"ok": False}
        for running, names in (
            (False, request.stop_controllers),
            (True, request.start_controllers),
        ):
            for name in names:
                controllers[name].activate(running)
        return {"ok": True}

    def listing(request):
        states = [
            msg.ControllerState(name=name, state="running" if c.running else "stopped", type=c.type)
            for name, c in controllers.items()
        ]
        return {"controller": states}

    def update(now):
        for controller in list(controllers.values()):
            controller.update(now)

    rospy.Service("controller_manager/list_controllers", srv.ListControllers, listing)
    rospy.Service("controller_manager/switch_controller", srv.SwitchController, switch)
    rospy.Service("controller_manager/load_controller", LoadController, load)
    hardware.run(update)


main()
