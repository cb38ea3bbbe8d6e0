"""Which task the executor performs, and the topics that measure it."""

from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name

from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.pouring import Pouring
from primos_ros.tasks import OutcomeTopics, Task


def configured_task(node: PrimosNode, robot: Robot) -> tuple[Task, list[str]]:
    """Declare `outcome_topics`. It is pouring, unless they name outcomes and there is no cup."""
    names = node.names_parameter(
        "outcome_topics", "Outcomes to read after each movement, each from outcomes/NAME."
    )
    follow = node.parameter("follow_bowl", True, "Shift each pour to where the bowl stands.")
    sensor = OutcomeTopics(names)
    topics = list(sensor.topics.values())
    for topic in topics:
        try:
            validate_topic_name(topic)
        except InvalidTopicNameException as error:
            raise InvalidInput(f"outcome_topics: {topic!r} cannot be a topic.") from error
    if names and robot.cup is None:
        return Task([sensor]), topics
    return Pouring([sensor] if names else [], follow_bowl=follow), [*topics, "scale", "spilt"]
