"""Freeing arms for a teacher's hand, and making them stiff again."""

from primos_ros.nodes.executor.hand_guiding.guiding import HandGuiding
from primos_ros.nodes.executor.hand_guiding.holders import TRAIL
from primos_ros.nodes.executor.hand_guiding.setup import HOLDER_TYPE, JUMP_PARAMETER, holder_of

__all__ = ["HOLDER_TYPE", "JUMP_PARAMETER", "TRAIL", "HandGuiding", "holder_of"]
