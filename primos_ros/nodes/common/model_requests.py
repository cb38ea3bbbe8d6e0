"""The model and the joints that a node is told to use."""

from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model import PriMo


def load_model(store: Store, name: str) -> PriMo:
    """A model by its name in `data_dir`."""
    path = store.model_path(name)
    if not path.is_file():
        raise NotFound.among("model", name, store.model_names())
    return PriMo.load(path)


def joint_map_of(entries: list[str]) -> dict[str, str]:
    """The `joint_map` parameter as the robot's name for each of the model's."""
    pairs = [entry.split(":") for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        raise InvalidInput(f"Each joint_map entry is model_joint:robot_joint; got {entries}.")
    return {model_joint.strip(): robot_joint.strip() for model_joint, robot_joint in pairs}
