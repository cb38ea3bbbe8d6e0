"""Each fault is a function that brings it about in a trial, at that moment."""

from types import SimpleNamespace as Message

import numpy as np
from control_msgs.action import FollowJointTrajectory

from benchmarks.faults.arm import Goal
from benchmarks.faults.middleware import LabExecutor
from primos_ros.demos import Trajectory
from primos_ros.nodes.common.messages import trajectory_message


def stop(trial):
    trial.stop()


def cancel(trial):
    trial.goal.is_cancel_requested = True


def terminate(trial):
    trial.lab.executor.exiting = True


def scaling(trial):
    """The slider is moved. From zero it is moved on later, unless the arm has been stopped."""
    factor = trial.random.choice([0.0, trial.random.uniform(0.1, 1)], p=[0.3, 0.7])
    trial.scale(factor)
    if not factor:
        trial.lab.after(trial.random.uniform(0.2, 4), lambda: trial.scale(1.0))


def one_arm_scaled(trial):
    trial.arm.scaling *= trial.random.uniform(0.2, 0.8)


def second_server(trial):
    """It rejects every goal, and takes up to a second to be discovered."""
    lab = trial.lab
    lab.second_server = True
    lab.after(trial.random.uniform(0, 1), lambda: setattr(lab, "listed_servers", True))
    trial.stop_soon()


def second_executor(trial):
    trial.lab.second_executor = True


def executor_killed(trial):
    """It is started again, and then stopped."""
    lab = trial.lab
    lab.executor.end()

    def restart():
        lab.executor.end()
        lab.executor = LabExecutor(lab)
        trial.stop_soon()

    lab.after(trial.random.uniform(0.1, 0.5), restart)


def executor_paused(trial):
    """A stop that is sent meanwhile may be dropped, and sent again 3 s later."""
    lab, seconds = trial.lab, trial.random.uniform(0.1, 2)
    lab.executor.process.paused_until = lab.wall + seconds
    lab.after(seconds / 2, lambda: trial.stop(delay=trial.random.choice([0.0, 3.0])))


def controller_paused(trial):
    trial.lab.driver.paused_until = trial.lab.wall + trial.random.choice([0.3, 2.0, 6.0])
    trial.stop_soon()


def controller_killed(trial):
    trial.lab.driver.alive = False


def clock_stopped(trial):
    trial.lab.halt_time()


def deactivated(trial):
    trial.arm.deactivate()


def frozen_states(trial):
    trial.lab.states = "frozen"


def repeated_states(trial):
    trial.lab.states = "repeated"


def silent_states(trial):
    trial.lab.states = "silent"


def sag(trial):
    """One of the first four joints gives way towards the box as the arm moves on."""
    arm, robot, random = trial.first_arm, trial.setting.planner.robot, trial.random
    joint, hands = random.integers(4), robot.kinematics.body_poses
    turned = robot.home + 0.01 * np.eye(len(robot.home))[joint]
    down = np.sign(hands(robot.home)[6, 2, 3] - hands(turned)[6, 2, 3]) or 1
    if arm.sag is None:
        arm.sag = down * random.uniform(0.02, 0.09) * np.eye(7)[joint]
        arm.sag_travel = random.uniform(0.3, 1.0)


def stalled(trial):
    trial.arm.stalled = True


def no_result(trial):
    trial.arm.withholds_result = True


def no_feedback(trial):
    trial.arm.withholds_feedback = True


def early_success(trial):
    trial.arm.succeeds_early = True


def late_acceptance(trial):
    """The movement's own goals are accepted after the executor has given up on them."""
    trial.lab.goal_delay = trial.random.uniform(2.1, 4)
    trial.lab.after(0.3, lambda: setattr(trial.lab, "goal_delay", 0.0))


def late_goals(trial):
    """Whatever is sent from now on is held up, such as the goal that brakes."""
    trial.lab.goal_delay = trial.random.choice([0.05, 1.0, 2.5])
    trial.stop_soon()


def foreign_goal(trial, by_topic=False):
    """Another program slowly turns an arm's last joint, which brings it near nothing."""
    arm = trial.arm
    if trial.stops or not arm.active:
        return
    ends, zeros = arm.command + np.outer([0, 1], np.eye(7)[6]), np.zeros((2, 7))
    path = Trajectory(np.array([0, trial.random.uniform(2, 10)]), ends, zeros, zeros, arm.names)
    goal = Goal(FollowJointTrajectory.Goal(trajectory=trajectory_message(path)), arm.names)
    if by_topic:
        goal.end, goal.id, trial.lab.topic_publisher = None, None, True
        trial.lab.executor.overhear(arm)
    arm.take(goal)
    trial.stop_soon()


def foreign_topic(trial):
    foreign_goal(trial, by_topic=True)


FAULTS = [
    *(stop, cancel, terminate, scaling, one_arm_scaled, second_server, second_executor),
    *(executor_killed, executor_paused, controller_paused, controller_killed, clock_stopped),
    *(deactivated, frozen_states, repeated_states, silent_states, sag, stalled),
    *(no_result, no_feedback, early_success, late_goals, foreign_goal, foreign_topic),
    late_acceptance,
]
# The controller can still be told to brake, so none of these calls for a plain cancel.
GENTLE = {stop, cancel, terminate, scaling, second_executor, sag}
GENTLE |= {frozen_states, repeated_states, silent_states}


def action_goal(request):
    """What an action server hands to its callback."""
    nothing = lambda *arguments: None  # noqa: E731
    methods = dict.fromkeys(("publish_feedback", "succeed", "canceled", "abort"), nothing)
    return Message(request=request, is_cancel_requested=False, **methods)
