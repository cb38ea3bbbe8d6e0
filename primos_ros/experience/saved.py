"""Movements that were saved by name, each with the model that gives it its meaning."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.store.data_dir import Store, checked_name
from primos_ros.demos.store.versions import checksum
from primos_ros.errors import InvalidInput, ModelMismatch, NotFound, StorageError
from primos_ros.experience.kept_models import KeptModels
from primos_ros.files import atomic_write
from primos_ros.model import PriMo
from primos_ros.model.arguments import checked_offset

FORMAT = "primos-movement"
VERSION = 1


@dataclass(frozen=True, eq=False)
class SavedMovement:
    """A (c,) α of `model`, with its (d·f,) offset if it has one.

    Attributes:
        model_path: The copy of the model that is kept with it.
    """

    name: str
    model: PriMo
    alpha: Array
    offset: Array | None
    model_path: Path

    def require_model(self, model: PriMo) -> None:
        """Raise ModelMismatch unless it was saved with that model."""
        if model.id != self.model.id:
            raise ModelMismatch(
                f"The movement {self.name!r} belongs to model {self.model.id}, not {model.id}. "
                f"That model is kept as {self.model_path}."
            )


class SavedMovements:
    """The files movements/NAME.json in a `data_dir`."""

    def __init__(self, data_dir: str | os.PathLike[str]) -> None:
        store = Store(data_dir)
        self._folder, self._models = store.data_dir / "movements", KeptModels(store.log_dir)

    def path(self, name: str) -> Path:
        """Where the movement of that name is, or will be."""
        return self._folder / f"{checked_name('movement', name)}.json"

    def names(self) -> list[str]:
        """The saved movements."""
        return sorted(path.stem for path in self._folder.glob("[!.]*.json"))

    def save(
        self,
        name: str,
        model: PriMo,
        alpha: ArrayLike,
        offset: ArrayLike | None = None,
        *,
        overwrite: bool = False,
    ) -> Path:
        """Keep a movement, and a copy of its model.

        Raises:
            InvalidInput: The name, α or the offset is unusable.
            AlreadyExists: The name is taken, and `overwrite` is false.
        """
        path, (alpha, offset) = self.path(name), _checked(model, alpha, offset)
        content = {
            "format": FORMAT,
            "version": VERSION,
            "model_id": model.id,
            "alpha": alpha.tolist(),
            "offset": None if offset is None else offset.tolist(),
        }
        self._models.keep(model)
        with atomic_write(path, overwrite=overwrite) as file:
            file.write(json.dumps(content | {"crc": checksum(content)}).encode() + b"\n")
        return path

    def load(self, name: str) -> SavedMovement:
        """Read a movement and its model.

        Raises:
            NotFound: None has that name.
            InvalidInput: Its file is damaged or newer.
        """
        if not (path := self.path(name)).exists():
            raise NotFound.among("saved movement", name, self.names())
        try:
            content = dict(json.loads(path.read_bytes()))
            if content["format"] == FORMAT and content["version"] > VERSION:
                raise InvalidInput(f"{path} comes from a newer primos_ros. Upgrade it.")
            if content.pop("crc") != checksum(content) or content["format"] != FORMAT:
                raise ValueError("its checksum is wrong")
            model = self._models.load(content["model_id"])
        except OSError as error:
            raise StorageError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InvalidInput(f"{path} is damaged, or no saved movement.") from error
        alpha, offset = _checked(model, content["alpha"], content["offset"])
        return SavedMovement(name, model, alpha, offset, self._models.path(model.id))


def _checked(
    model: PriMo, alpha: ArrayLike, offset: ArrayLike | None
) -> tuple[Array, Array | None]:
    shape = model.mean_weights.shape
    return model.check_alpha(alpha), (
        None if offset is None else checked_offset(offset, shape).ravel()
    )
