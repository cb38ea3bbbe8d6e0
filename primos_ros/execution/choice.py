"""From a request to the α that it asks for."""

from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, ModelMismatch
from primos_ros.model import PriMo
from primos_ros.tasks import Request


class Choice(NamedTuple):
    """The α that a request asks for, directly or through a target."""

    alpha: Array
    beyond_demonstrations: bool = False
    message: str = ""


def require_id(model: PriMo, model_id: str) -> None:
    """Raise ModelMismatch if the request names an id and it is another model's."""
    if model_id and model_id != model.id:
        raise ModelMismatch(
            f"The request is for model {model_id[:64]}, but the model here is {model.id}. An α "
            "means something only with its own model: load that one, or ask anew."
        )


def choose(request: Request, model: PriMo) -> Choice:
    """Read `model_id`, and `alpha` or `target`."""
    require_id(model, request.model_id)
    if not request.target:
        return Choice(model.check_alpha(request.alpha))
    if np.size(request.alpha):
        raise InvalidInput("Give either alpha or target, not both.")
    solution = model.alpha_for(request.target)
    return Choice(solution.alpha, solution.beyond_demonstrations, solution.message)
