"""Service calls with a deadline. A killed node looks ready for 20 s, and never answers."""

import time
from typing import Any


class ServiceCall:
    """A request that leaves once its service is there. Wait until it is `over`, then read on.

    Args:
        patience: Wall seconds for the service to appear.
        timeout: Wall seconds for its answer.

    Attributes:
        response: None if the service was absent or silent.
    """

    def __init__(self, client: Any, request: Any, patience: float, timeout: float) -> None:
        self._client, self._request, self._timeout = client, request, timeout
        self._deadline = time.monotonic() + patience
        self.future: Any = None
        self.response: Any = None

    def over(self) -> bool:
        """Move the call on. True once it is answered or its time is up."""
        if self.future is None and self._client.service_is_ready():
            self.future = self._client.call_async(self._request)
            self._deadline = time.monotonic() + self._timeout
        if self.future is not None and self.future.done():
            self.response = self.future.result()
        elif time.monotonic() <= self._deadline:
            return False
        elif self.future is not None:
            self._client.remove_pending_request(self.future)
        return True

    def sent(self) -> bool:
        """As `over`, but true as soon as the request has left."""
        return self.over() or self.future is not None
