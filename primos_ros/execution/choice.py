"""From a request to the movement that it asks for."""

from dataclasses import replace

import numpy as np

from primos_ros.errors import InvalidInput, ModelMismatch
from primos_ros.experience import Choice, Experience, SavedMovements
from primos_ros.model import PriMo
from primos_ros.model.arguments import checked_offset
from primos_ros.tasks import Request


def require_id(model: PriMo, model_id: str) -> None:
    """Raise ModelMismatch if the request names an id and it is another model's."""
    if model_id and model_id != model.id:
        raise ModelMismatch(
            f"The request is for model {model_id[:64]}, but the model here is {model.id}. An α "
            "means something only with its own model: load that one, or ask anew."
        )


def choose(request: Request, experience: Experience, saved: SavedMovements | None = None) -> Choice:
    """The α of the request, its target or its saved movement, with all offsets summed."""
    model = experience.model
    require_id(model, request.model_id)
    ways = {"alpha": np.size(request.alpha), "target": request.target, "movement": request.movement}
    if len(given := [name for name, value in ways.items() if value]) > 1:
        raise InvalidInput(f"Give either {given[0]} or {given[1]}, not both.")
    if request.target:
        choice = experience.choose(request.target, request.context, fresh=request.fresh)
    elif not request.movement:
        choice = Choice(model.check_alpha(request.alpha), None, False, "", 0)
    elif saved is None:
        raise InvalidInput(f"Give a data_dir in which to find the movement {request.movement!r}.")
    else:
        movement = saved.load(request.movement)
        movement.require_model(model)
        choice = Choice(movement.alpha, movement.offset, False, "", 0)
    if request.offset is None:
        return choice
    offset = checked_offset(request.offset, model.mean_weights.shape).ravel()
    return replace(choice, offset=offset if choice.offset is None else offset + choice.offset)
