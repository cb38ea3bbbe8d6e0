"""One movement with its faults, and the verdict on it from the arms' true path."""

from dataclasses import dataclass, field

import numpy as np
from primos_ros.action import Run
from primos_ros.msg import Status

from benchmarks.faults.arm import Make
from benchmarks.faults.faults import FAULTS, GENTLE, action_goal, late_acceptance
from benchmarks.faults.lab import Lab
from benchmarks.faults.settings import Setting

LAG = 0.02  # s
JUMP = 0.005  # rad that a command may step in one cycle, beyond the path's own advance
STILL = 1e-3  # rad that an arm may move after `stop` has said OK
PATIENCE = 60.0  # s, after which an unanswered request has hung
_CODES = {
    getattr(Status, name): name for name in vars(Status) if isinstance(getattr(Status, name), int)
}


@dataclass
class Verdict:
    """What happened in a trial. `broken` says, for each promise that was broken, how."""

    seed: int
    faults: tuple[str, ...]
    result: str = ""
    message: str = ""
    stop: str = ""
    step: float = 0.0
    canceled: bool = False
    aborted: bool = False
    broken: dict[str, str] = field(default_factory=dict)


class Trial:
    """A movement with this many faults; with none, the slider is moved about instead."""

    def __init__(self, settings: list[Setting], seed: int, faults: int) -> None:
        random = self.random = np.random.default_rng([seed, faults])
        self.setting = settings[random.integers(len(settings))]
        self.faults = [FAULTS[n] for n in random.choice(len(FAULTS), faults, replace=False)]
        self.verdict = Verdict(seed, tuple(fault.__name__ for fault in self.faults))
        self.goal, self.stops = action_goal(Run.Goal(alpha=[0.0])), []

    def scale(self, factor: float) -> None:
        for arm in self.lab.arms.values():
            arm.scaling = factor

    def stop(self, delay: float = 0.0) -> None:
        executor = self.lab.executor
        reply = executor.call("stop", delay)
        reply.add_done_callback(lambda _: setattr(reply, "at", self.lab.wall))
        self.stops.append((executor, reply))

    def stop_soon(self) -> None:
        self.lab.after(self.random.uniform(0, 0.6), self.stop)

    def run(self) -> Verdict:
        random, setting = self.random, self.setting
        cycle = random.choice([0.002, 0.004, 0.01])
        make = Make(cycle, LAG, random.uniform(1e-4, 1e-3), random.random() < 0.5)
        with Lab(setting.planner.robot, setting.start, make, random, setting.parameters) as lab:
            self.lab, arms = lab, list(lab.arms.values())
            self.first_arm, self.arm = arms[0], arms[random.integers(len(arms))]
            factor = 1.0 if self.faults and random.random() < 0.5 else random.uniform(0.1, 1)
            self.scale(factor)
            lab.run(0.5)
            span = setting.duration / factor
            moment = random.uniform(0, span + 0.1)
            for fault in self.faults:
                lab.after(
                    0 if fault is late_acceptance else moment, lambda fault=fault: fault(self)
                )
                # Half of the pairs come so close that the second meets the answer to the first.
                close = random.random() < 0.5
                moment = moment + random.uniform(0, 0.4) if close else random.uniform(0, span + 0.1)
            for _ in range(0 if self.faults else random.integers(3)):
                lab.after(random.uniform(0, span), lambda: self.scale(random.uniform(0.1, 1)))
            self._perform(lab.executor)
            if self.faults:
                self._stop_and_release(max(moment, span))
            self._judge_path()
        return self.verdict

    def _answered(self, executor, reply) -> bool:
        """False if the executor has died instead, or has hung."""
        if not self.lab.run(PATIENCE, lambda: reply.result() or not executor.process.alive):
            self.verdict.broken["hang"] = "a request was never answered"
        if executor.errors:
            self.verdict.broken["hang"] = f"internal error: {executor.errors[0]}"
        return reply.result() is not None

    def _perform(self, executor) -> None:
        lab, verdict = self.lab, self.verdict
        reply = executor.call("run", 0.1, goal=self.goal)
        if not self._answered(executor, reply):
            verdict.result = "none"
            return
        status = reply.result().status
        verdict.result, verdict.message = _CODES[status.code], status.message
        if status.code == Status.OK:
            self._judge_performance(reply.result().rollout)
        elif not self.faults:
            verdict.broken["false halt"] = status.message
        elif status.code == Status.MOTION_FAILED and not executor._gate.stopped:
            verdict.broken["not stopped"] = status.message
        lab.run(0.1)

    def _stop_and_release(self, last_fault: float) -> None:
        """Every trial ends with a stop. Then the slider goes up, and paused processes go on."""
        lab = self.lab
        lab.run(0.7 + last_fault - lab.wall + 0.7)
        self.stop()
        answered = [reply for executor, reply in self.stops if self._answered(executor, reply)]
        self.scale(1.0)
        lab.run(max(lab.driver.paused_until, lab.last_goal_due, lab.wall) - lab.wall + 1.0)
        self.verdict.stop = _CODES[answered[0].result().status.code] if answered else "none"
        times, positions = self._true_path()
        for reply in answered:
            later = positions[max(times.searchsorted(reply.at) - 1, 0) :]
            if reply.result().status.code == Status.OK and np.ptp(later, axis=0).max() > STILL:
                self.verdict.broken["moved after stop"] = f"{np.ptp(later, axis=0).max():.4f} rad"

    def _true_path(self):
        times, positions = zip(*self.lab.record, strict=True)
        return np.array(times), np.reshape(positions, (len(times), -1))

    def _judge_performance(self, rollout) -> None:
        """The arms must have passed every waypoint, and stand at the last."""
        positions = self._true_path()[1]
        for number, arm in enumerate(self.lab.arms.values()):
            if not set(arm.names) & set(self.setting.planner.joint_names):
                continue
            sent = [goal for goal in arm.goals if goal.ours and goal.moves]
            wanted = np.array([point.positions for point in sent[0].goal.points])
            apart = np.abs(positions[:, None, 7 * number : 7 * number + 7] - wanted).max(axis=2)
            if apart.min(axis=0).max() > 0.1 or apart[-1, -1] > 0.025:
                self.verdict.broken["false OK"] = (
                    f"{apart.min(axis=0).max():.3f}, {apart[-1, -1]:.3f} rad off"
                )

    def _judge_path(self) -> None:
        verdict, planner = self.verdict, self.setting.planner
        steps = [step for arm in self.lab.arms.values() for step in arm.steps]
        verdict.canceled = any(cause == "cancel" and size > JUMP for size, cause in steps)
        verdict.aborted = any(cause == "abort" and size > JUMP for size, cause in steps)
        # Both command the measured pose, which is a step of the arm's lag or sag.
        ours = {"goal", "cancel"} if GENTLE.issuperset(self.faults) else {"goal"}
        verdict.step, cause = max((step for step in steps if step[1] in ours), default=(0.0, ""))
        if verdict.step > JUMP:
            verdict.broken["jump"] = f"{verdict.step:.4f} rad, by a {cause}"
        if (late := max((size for size, cause in steps if cause == "late"), default=0)) > JUMP:
            verdict.broken["late step"] = f"{late:.4f} rad"
        positions, count, last = self._true_path()[1], len(planner.joint_names), np.inf
        for pose in positions:
            if np.abs(pose - last).max() > 0.004:
                last, others = (
                    pose,
                    dict(zip(planner.robot.joint_names[count:], pose[count:], strict=True)),
                )
                if touching := planner.distances(pose[:count], others=others, within=1e-6):
                    verdict.broken["contact"] = " and ".join(next(iter(touching)))
                    return
