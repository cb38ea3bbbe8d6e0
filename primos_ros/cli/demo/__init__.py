"""`primos demo`: the whole job, from recording to learning, on a simulated robot."""

from primos_ros.cli.demo.command import add_arguments, run

__all__ = ["add_arguments", "run"]
