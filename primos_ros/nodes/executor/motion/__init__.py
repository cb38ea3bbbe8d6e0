"""One trajectory on its way through one or several controllers: sent, watched, and halted."""

from primos_ros.nodes.executor.motion.motion import Companion, Motion

__all__ = ["Companion", "Motion"]
