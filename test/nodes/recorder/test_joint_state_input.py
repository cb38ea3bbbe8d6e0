"""Each message once, though a reliable publisher reaches both of the recorder's subscriptions."""

from types import SimpleNamespace

from rclpy.qos import ReliabilityPolicy

from primos_ros.nodes.recorder import joint_state_input

KINDS = (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)


def test_the_late_copy_of_a_message_from_before_the_recording_is_dropped(monkeypatch):
    waiting = {kind: [] for kind in KINDS}
    node = SimpleNamespace(
        resolve_topic_name=str,
        get_publishers_info_by_topic=lambda topic: [
            SimpleNamespace(qos_profile=SimpleNamespace(reliability=kind)) for kind in KINDS
        ],
        create_subscription=lambda kind, topic, callback, qos, raw: waiting[qos.reliability],
    )
    monkeypatch.setattr(
        joint_state_input,
        "Inbox",
        lambda queue: SimpleNamespace(drain_with_info=lambda: [queue.pop() for _ in queue[:]]),
    )
    states = joint_state_input.JointStateInput(node, "joint_states")

    def heard(kind, data):
        waiting[kind].append((data, {"source_timestamp": 1, "received_timestamp": 0}))
        return [each for each, _ in states.drain()]

    states.match_publishers(idle=True)
    assert heard(ReliabilityPolicy.BEST_EFFORT, b"early") == [b"early"]
    states.match_publishers(idle=True)
    assert heard(ReliabilityPolicy.RELIABLE, b"early") == []
    assert heard(ReliabilityPolicy.RELIABLE, b"resent") == [b"resent"]
