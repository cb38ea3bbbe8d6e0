"""What a subcommand returns. Progress and questions go to standard error instead."""

from typing import Any, NamedTuple


class Output(NamedTuple):
    """The same result for a program (`--json`) and for a person, with the exit status."""

    data: dict[str, Any]
    text: str
    status: int = 0
