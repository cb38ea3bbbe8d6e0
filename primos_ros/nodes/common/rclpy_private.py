"""Everything that we use of rclpy and that it does not document. A test pins each piece."""

from collections.abc import Callable, Iterator
from typing import Any

from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.client import Client
from rclpy.executors import await_or_execute
from rclpy.subscription import Subscription

__all__ = [
    "CancelAllServer",
    "await_or_execute",
    "send_request",
    "take_messages",
    "take_responses",
    "unschedule",
]


class _NeverScheduled(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class CancelAllServer(ActionServer):
    """Calls `on_cancel_all` for a request to cancel every goal, even if it knows of none."""

    on_cancel_all: Callable[[], None]

    async def _execute_cancel_request(self, header_and_request: Any) -> None:
        if not any(header_and_request[1].goal_info.goal_id.uuid):
            self.on_cancel_all()
        await super()._execute_cancel_request(header_and_request)


def unschedule(entity: Subscription | Client) -> None:
    """Have the executor leave a subscription's messages or a client's responses in their queue."""
    # Fast DDS wakes a subscription's QoS event handlers for every message too.
    for each in (entity, *getattr(entity, "event_handlers", ())):
        each.callback_group = _NeverScheduled()


def take_messages(subscription: Subscription) -> Iterator[tuple[Any, dict[str, Any]]]:
    """At most one queue's worth of messages, each with the middleware's record of it."""
    with subscription.handle:
        for _ in range(subscription.qos_profile.depth):
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return
            yield taken


def send_request(client: Client, request: Any) -> int:
    """Send a request for which no future waits, and return its sequence number."""
    with client.handle:
        return int(client.handle.send_request(request))


def take_responses(client: Client) -> Iterator[tuple[int, Any]]:
    """Each waiting response with its request's number. rclpy would drop all but the first one."""
    with client.handle:
        while True:
            header, response = client.handle.take_response(client.srv_type.Response)
            if header is None:
                return
            yield header.request_id.sequence_number, response
