"""What a request to the fitter or the executor says about a model and its α."""

from typing import Any, NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import InvalidInput, ModelMismatch, NotFound
from primos_ros.model import PriMo
from primos_ros.nodes.common.messages import outcomes_by_name


class Wish(NamedTuple):
    """The α that a request asks for, directly or through a target."""

    alpha: Array
    beyond_demonstrations: bool = False
    message: str = ""


def load_model(store: Store, name: str) -> PriMo:
    """A model by its name in `data_dir`."""
    path = store.model_path(name)
    if not path.is_file():
        raise NotFound.among("model", name, store.model_names())
    return PriMo.load(path)


def require_id(model: PriMo, model_id: str) -> None:
    """Raise ModelMismatch if the request names an id and it is another model's."""
    if model_id and model_id != model.id:
        raise ModelMismatch(
            f"The request is for model {model_id[:64]}, but the model here is {model.id}. An α "
            "means something only with its own model: load that one, or ask anew."
        )


def wish_of(request: Any, model: PriMo) -> Wish:
    """Read `model_id`, and `alpha` or `target`, from a request."""
    require_id(model, request.model_id)
    if not request.target:
        return Wish(model.check_alpha(np.array(request.alpha)))
    if request.alpha:
        raise InvalidInput("Give either alpha or target, not both.")
    solution = model.alpha_for(outcomes_by_name(request.target))
    return Wish(solution.alpha, solution.beyond_demonstrations, solution.message)


def joint_map_of(entries: list[str]) -> dict[str, str]:
    """The `joint_map` parameter as the robot's name for each of the model's."""
    pairs = [entry.split(":") for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        raise InvalidInput(f"Each joint_map entry is model_joint:robot_joint; got {entries}.")
    return {model_joint.strip(): robot_joint.strip() for model_joint, robot_joint in pairs}
