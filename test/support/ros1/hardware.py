"""What the stand-ins share: joints that follow their commands exactly. For Debian's Python."""

import time

import rospy
from sensor_msgs.msg import JointState


class Hardware:
    """Reads ~joints, ~initial, ~clock, ~rate and ~log. What a test tells it is echoed on ~done."""

    def __init__(self, topic):
        self.joints = rospy.get_param("~joints")
        self.command = dict(zip(self.joints, rospy.get_param("~initial"), strict=True))
        self.position, self.stalled, self.sag = dict(self.command), {}, {}
        self.reported, self.frozen, self.pull = dict(self.command), {}, {}
        self.now = time.monotonic if rospy.get_param("~clock") == "monotonic" else time.time
        self.states = rospy.Publisher(topic, JointState, queue_size=1000)
        self.done = rospy.Publisher("~done", JointState, queue_size=1000)
        targets = {"~stall": self.stalled, "~sag": self.sag, "~move": self.command}
        for name, target in (targets | {"~freeze": self.frozen, "~pull": self.pull}).items():
            rospy.Subscriber(name, JointState, self.store, target, tcp_nodelay=True)

    def store(self, message, target):
        target.update(zip(message.name, message.position, strict=True))
        self.done.publish(message)

    def run(self, update):
        period, last = 1 / rospy.get_param("~rate"), self.now()
        with open(rospy.get_param("~log"), "w", buffering=1) as log:  # noqa: PTH123
            print("time", *self.joints, sep=",", file=log)
            while not rospy.is_shutdown():
                time.sleep(max(last + period - self.now(), 1e-4))
                now, before = self.now(), list(self.reported.values())
                for name, speed in self.pull.copy().items():
                    self.command[name] += speed * (now - last)
                update(now)
                for name, command in self.command.items():
                    if not self.stalled.get(name):
                        self.position[name] = command + self.sag.get(name, 0.0)
                    if not self.frozen.get(name):
                        self.reported[name] = self.position[name]
                state = JointState(name=self.joints, position=list(self.reported.values()))
                pairs = zip(state.position, before, strict=True)
                state.velocity = [(new - old) / (now - last) for new, old in pairs]
                state.header.stamp, last = rospy.Time.from_sec(now), now
                self.states.publish(state)
                print(now, *self.command.values(), sep=",", file=log)
