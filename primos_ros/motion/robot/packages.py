"""Where the ROS packages that a description names lie, with or without a sourced workspace."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from primos_ros.errors import InvalidInput

_NAME = re.compile(rb"<name>\s*([\w-]+)\s*</name>")
# An expanded xacro often holds the paths of the workspace in which somebody else made it.
_IN_PACKAGE = re.compile(r"(?:package://|.*/share/)([^/]+)/(.*)")
_exists = os.path.exists  # Path.exists raises for a folder that may not be read.
_LEVELS = 4  # of folders above the description, whose sub-folders may be packages


class Packages:
    """Looks in `folders`, then in the sourced workspaces, then around the file `description`."""

    def __init__(self, description: Path, folders: Sequence[Path] = ()) -> None:
        self._description, self._folders = description.resolve(), [f.resolve() for f in folders]

    def find(self, name: str) -> str:
        """A package's folder, as xacro's `$(find name)` gives it. Raises InvalidInput if none."""
        for folder in self._candidates(name):
            return str(folder)
        raise InvalidInput(f"the package {name} was not found")

    def file(self, address: str) -> Path | None:
        """The file behind a mesh's address, or None."""
        path = address.removeprefix("file://")
        if "://" not in path and _exists(file := self._description.parent / path):
            return file.resolve()
        found = _IN_PACKAGE.match(path)
        files = (folder / found[2] for folder in self._candidates(found[1])) if found else ()
        return next((file.resolve() for file in files if _exists(file)), None)

    def _candidates(self, name: str) -> Iterator[Path]:
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        shares = [Path(prefix, "share") for prefix in prefixes]
        for folder in (*self._folders, *shares, *self._description.parents):
            if _exists(f"{folder / name}/"):
                yield folder / name
        yield from (folder for called, folder in self._manifests if called == name)

    @cached_property
    def _manifests(self) -> list[tuple[str, Path]]:
        """Packages by their manifests' names, as a clone's folder is often named otherwise."""
        above = list(self._description.parents)
        searches = [
            *((folder, "*/" * depth) for folder in self._folders for depth in range(3)),
            *((folder, "") for folder in above),
            *((folder, "*/") for folder in above[:_LEVELS]),
        ]
        files = (
            file for folder, inside in searches for file in folder.glob(f"{inside}package.xml")
        )
        names = ((_NAME.search(f.read_bytes()), f.parent) for f in files if os.access(f, os.R_OK))
        return [(found[1].decode(), folder) for found, folder in names if found]
