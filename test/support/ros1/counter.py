"""Publish the joints named as arguments at 1 kHz. The first counts the messages, in µrad."""

import itertools
import sys
import time

import rospy
from sensor_msgs.msg import JointState

rospy.init_node("counter", disable_rosout=True)
publisher = rospy.Publisher("joint_states", JointState, queue_size=1000)
zeros = [0.0] * len(sys.argv[1:])
state = JointState(name=sys.argv[1:], position=list(zeros), velocity=zeros, effort=zeros)
began = time.monotonic()
for count in itertools.count():
    due = began + count / 1000
    if (early := due - time.monotonic()) > 0:
        time.sleep(early)
    state.header.stamp, state.position[0] = rospy.Time.from_sec(due), count * 1e-6
    publisher.publish(state)
