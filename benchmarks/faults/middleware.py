"""What stands in for ROS between the real executor and the scripted arms."""

import itertools
from collections import defaultdict, deque
from types import SimpleNamespace as Message

from action_msgs.srv import CancelGoal
from rclpy.task import Future

from benchmarks.faults.arm import Arm, Goal, stamp_of
from benchmarks.faults.guard import LabGuard
from primos_ros.nodes.executor.arm_controller.action import ORPHANS
from primos_ros.nodes.executor.guard import Guard
from primos_ros.nodes.executor.node import Executor

MONITOR_SECONDS = 0.05


class Process:
    """What is sent to it waits while it is paused, and is lost once it is dead."""

    def __init__(self, lab) -> None:
        self._lab, self.paused_until, self.alive = lab, 0.0, True

    @property
    def running(self) -> bool:
        return self.alive and self._lab.wall >= self.paused_until

    def send(self, action, delay: float = 0.0) -> None:
        """Most messages take under 1.5 ms, and one in twenty up to 4 ms."""
        random = self._lab.random
        transit = random.uniform(3e-4, 4e-3 if random.random() < 0.05 else 1.5e-3)
        self._lab.after(delay + transit, lambda: self._receive(action))

    def _receive(self, action) -> None:
        if self.running:
            action()
        elif self.alive:
            self.send(action, self.paused_until - self._lab.wall)


class _Topic:
    def __init__(self, name: str, depth: int) -> None:
        self.subscription, self.queue = Message(topic_name=name), deque(maxlen=depth)

    def drain(self):
        while self.queue:
            yield self.queue.popleft()


class _Statuses:
    """An action's status topic. It lists the newest goal alone."""

    def __init__(self, arm: Arm) -> None:
        self._arm, self._told = arm, None

    def drain(self):
        for goal in [each for each in self._arm.goals if each.id and each.time is not None][-1:]:
            if self._told != (goal, goal.status):
                self._told = goal, goal.status
                info = Message(goal_id=goal.id, stamp=stamp_of(goal.began))
                yield Message(status_list=[Message(goal_info=info, status=goal.status)])


class Link:
    """Stands for an executor's action client and cancel client of one controller."""

    def __init__(self, lab, node: "LabExecutor", arm: Arm) -> None:
        self._lab, self._node, self._arm = lab, node, arm
        self._numbers, self.answers = itertools.count(1), deque()

    def server_is_ready(self) -> bool:
        return True

    service_is_ready = server_is_ready

    def send_goal_async(self, message, on_feedback, goal_id) -> Future:
        lab, arm, answer, result = self._lab, self._arm, Promise(), Promise()

        def reply(action, delay=0.0):
            self._node.process.send(lambda: self._node.react(action), delay)

        def end(status, code):
            ending = Message(status=status, result=Message(error_code=code, error_string=""))
            reply(lambda: result.keep(ending), lab.random.uniform(0.005, MONITOR_SECONDS))

        def tell(feedback):
            reply(lambda: on_feedback(Message(feedback=feedback)))

        def receive():
            goal, accepted = Goal(message, arm.names, tell, end), not arm.rejects(message, lab.now)
            handle = Message(accepted=accepted, get_result_async=lambda: result)
            if handle.accepted:
                arm.take(goal)
                goal.ours, goal.id = True, goal_id
                if delay and any(each.ours and each.moves for each in arm.goals[:-1]):
                    goal.kind = "late"
            reply(lambda: answer.keep(handle))

        if lab.second_server:
            reply(lambda: answer.keep(Message(accepted=False)), lab.random.uniform(0, 2e-3))
        delay = lab.goal_delay
        lab.last_goal_due = max(lab.last_goal_due, lab.wall + delay)
        lab.driver.send(receive, delay)
        return answer

    def send_cancel(self, request: CancelGoal.Request) -> int:
        lab, number = self._lab, next(self._numbers)

        def answer():
            self._node.process.send(lambda: self.answers.append((number, CancelGoal.Response())))

        def receive():
            if not any(request.goal_info.goal_id.uuid):
                self._arm.cancel()
            answer()

        if lab.second_server:
            answer()
        if lab.driver.running or lab.random.random() < 0.2:  # a paused process drops most
            lab.driver.send(receive)
        return number

    def take_answers(self):
        while self.answers:
            yield self.answers.popleft()


class Promise:
    """A future that only the first answer fulfils."""

    def __init__(self) -> None:
        self._value, self._callbacks = None, []

    def add_done_callback(self, callback) -> None:
        self._callbacks.append(callback)
        if self._value is not None:
            callback(self)

    def keep(self, value) -> None:
        if self._value is None:
            self._value = value
            for callback in self._callbacks:
                callback(self)

    def result(self):
        return self._value


class LabExecutor(Executor):
    """The executor, whose services are called directly."""

    def __init__(self, lab) -> None:
        self._lab, self.process, self.handlers, self.topics = (
            lab,
            Process(lab),
            {},
            defaultdict(list),
        )
        self._links, self._tasks, self._woken, self.errors = {}, [], False, []
        self.guard = LabGuard(lab, self.process)
        super().__init__(Guard(self.guard))
        lab.every(self.tick_seconds, self._on_timer)

    def now(self) -> float:
        return self._lab.now

    def wake(self) -> None:
        self._woken = True

    def get_logger(self):
        quiet = lambda *text, **options: None  # noqa: E731
        return Message(info=quiet, warning=quiet, error=lambda text, **_: self.errors.append(text))

    def create_service(self, kind, name, callback, **options):
        self.handlers[name] = lambda **fields: callback(kind.Request(**fields), kind.Response())

    def create_client(self, kind, name, **options):
        return self.link(name)

    def count_publishers(self, topic: str) -> int:
        if topic.endswith(ORPHANS):
            return int(self._lab.wall < self._lab.orphans_until)
        if topic.endswith("/joint_trajectory"):
            return int(self._lab.topic_publisher)
        return 1 + (self._lab.listed_servers if "_action" in topic else self._lab.second_executor)

    def link(self, name: str) -> Link:
        controller = name.split("/")[1]
        return self._links.setdefault(controller, Link(self._lab, self, self._lab.arms[controller]))

    def open(self, kind, topic, depth) -> _Topic:
        self.topics[topic.rpartition("/")[2]].append(inbox := _Topic(topic, depth))
        return inbox

    def overhear(self, arm: Arm) -> None:
        """A trajectory has been published for this arm."""
        for inbox, each in zip(
            self.topics["joint_trajectory"], self._lab.arms.values(), strict=True
        ):
            inbox.queue.extend([Message()] * (each is arm))

    def latched(self, kind, topic):
        if not topic.endswith("/status"):
            return _Topic(topic, 1)
        return _Statuses(self._lab.arms[topic.split("/")[1]])

    def call(self, name: str, delay: float = 0.0, **fields) -> Promise:
        """Send a request. The promise holds the response from the moment that it is made."""
        reply = Promise()
        begin = lambda: self._tasks.append((self.handlers[f"~/{name}"](**fields), reply))  # noqa: E731
        self.process.send(lambda: self.react(lambda: (begin(), self.wake())), delay)
        return reply

    def react(self, action) -> None:
        """Run a callback, and then the coroutines that it has woken. One thread runs them all."""
        if self._lab.sleeping:
            self._lab.after(1e-3, lambda: self.react(action))
            return
        action()
        while self._woken:
            self._woken = False
            for task in list(self._tasks):
                try:
                    task[0].send(None)
                except StopIteration as end:
                    self._tasks.remove(task)
                    task[1].keep(end.value)

    def end(self) -> None:
        """As SIGKILL does."""
        if self.process.alive:
            self.process.alive = False
            self.destroy_node()

    def _on_timer(self) -> None:
        if self.process.running and not self._lab.sleeping:
            if self._lab.second_executor:
                for inbox in self.topics["_primos_executors"]:
                    inbox.queue.append(Message(data="another"))
            self.react(self._tick)
            if self.exiting and self.wind_down():
                self.end()
