"""What we rely on in rclpy beyond its documentation. A failure here means that rclpy changed."""

import re
from pathlib import Path

import pytest
from primos_ros.srv import Command
from std_msgs.msg import String

import primos_ros.nodes
from primos_ros.nodes.common import rclpy_private


@pytest.fixture
def client(system):
    return system.client()


def test_an_unscheduled_subscription_keeps_its_messages_until_they_are_taken(client):
    called, witness, node = [], [], client.node
    subscription = node.create_subscription(String, "words", called.append, 2)
    assert isinstance(subscription.event_handlers, list)
    rclpy_private.unschedule(subscription)
    node.create_subscription(String, "words", witness.append, 10)
    publisher = node.create_publisher(String, "words", 10)
    assert client.wait(lambda: publisher.get_subscription_count() == 2, 30)
    for word in "abc":
        publisher.publish(String(data=word))
    assert client.wait(lambda: len(witness) == 3, 30)
    taken = list(rclpy_private.take_messages(subscription))
    assert [message.data for message, _ in taken] == ["b", "c"]
    assert taken[0][1]["source_timestamp"] > 0
    assert not called
    assert not list(rclpy_private.take_messages(subscription))


def test_the_responses_of_two_servers_to_one_request_are_both_taken(client):
    for _ in range(2):
        client.node.create_service(Command, "twice", lambda request, response: response)
    caller, numbers = client.node.create_client(Command, "twice"), []
    rclpy_private.unschedule(caller)
    assert client.wait(caller.service_is_ready, 30)
    number = rclpy_private.send_request(caller, Command.Request())

    def answered_twice():
        numbers.extend(number for number, _ in rclpy_private.take_responses(caller))
        return numbers == [number, number]

    assert client.wait(answered_twice, 30)


def test_plain_and_async_handlers_are_called_alike():
    async def double(value):
        return 2 * value

    for handler in (double, lambda value: 2 * value):
        with pytest.raises(StopIteration, match="42"):
            rclpy_private.await_or_execute(handler, 21).send(None)


def test_no_other_module_reaches_into_rclpy():
    private = re.compile(
        r"\b_rclpy\b|rclpy\.impl|\.handle\.(take|send)_|executors import.*await_or"
    )
    files = Path(primos_ros.nodes.__file__).parent.rglob("*.py")
    users = {file.name for file in files if private.search(file.read_text())}
    assert users == {"rclpy_private.py"}
