"""A copy of each model that rollouts or saved movements refer to, so that a refit loses none."""

import re
from pathlib import Path

from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo


class KeptModels:
    """Model files named by their id, in the folder `models` beside a rollout log."""

    def __init__(self, log_dir: Path) -> None:
        self._folder = log_dir / "models"

    def path(self, model_id: str) -> Path:
        """Where that model is, or will be."""
        if not re.fullmatch(r"[0-9a-f]{1,64}", model_id):
            raise InvalidInput(f"{model_id[:40]!r} is not the id of a model.")
        return self._folder / f"{model_id}.npz"

    def keep(self, model: PriMo) -> None:
        """Write the copy, unless it is there."""
        if not self.path(model.id).exists():
            model.save(self.path(model.id))

    def load(self, model_id: str) -> PriMo:
        """Read a copy. Raises as `PriMo.load` does."""
        return PriMo.load(self.path(model_id))
