"""A robot's YAML, merged with the one it extends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from primos_ros.errors import InvalidInput, NotFound
from primos_ros.motion.robot.yaml_field import Field

VERSION = 1
BUILT_IN = Path(__file__).parent / "built_in"
_KEYS = (
    *("version", "extends", "urdf", "xacro_arguments", "packages"),
    *("arms", "grippers", "joint_names", "home", "locked", "limits"),
    *("shapes", "guessed", "close", "ignore", "cup", "scene"),
    "ros",  # The names on a real robot, which the launch files read.
)
# A measured object replaces the inherited one whole, so that no drawn value survives in it.
_MEASURED = (("cup",), ("scene", "table"), ("scene", "bowl"))
_REPLACED = (*_MEASURED, ("arms",), ("grippers",))


@dataclass(frozen=True)
class RobotConfig:
    """The merged keys, the description's file, and what the user's own files have measured."""

    fields: Field
    urdf: Path
    measured: frozenset[tuple[str, ...]]
    packages: tuple[Path, ...] = ()

    @property
    def scene_measured(self) -> bool:
        """Whether the user has given cup, table and bowl, or said that there are none."""
        return len(self.measured) == len(_MEASURED)


def _merge(base: Any, own: Any, keys: tuple[str, ...] = ()) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)) or keys in _REPLACED:
        return own
    return base | {key: _merge(base.get(key), value, (*keys, key)) for key, value in own.items()}


def read_config(source: str, folder: Path = Path(), chain: tuple[Path, ...] = ()) -> RobotConfig:
    """Read a built-in robot's YAML by name, or a file relative to `folder`.

    Raises:
        InvalidInput: There is no such robot, or its YAML is wrong or of a newer version.
    """
    built_in = {file.stem: file for file in sorted(BUILT_IN.glob("*.yaml"))}
    file = built_in.get(source, folder / Path(source).expanduser())
    if not file.is_file():
        raise NotFound.among("robot", source, [*built_in, "the path of your robot's YAML"])
    if file.suffix in (".urdf", ".xacro"):
        raise InvalidInput(f"{file} is a description. `primos robot init` writes the YAML for it.")
    own = Field.read(file)
    if own["version"].number(VERSION) != VERSION:
        raise own["version"].error(f"must be {VERSION}. A newer file needs a newer primos_ros")
    given = own.entries(_KEYS)
    present = {(key,) for key in given} | {("scene", key) for key in own["scene"].entries()}
    drawn = file.resolve() in (path.resolve() for path in built_in.values())
    measured = frozenset(() if drawn else present.intersection(_MEASURED))
    packages = tuple(file.parent / Path(f.text()).expanduser() for f in own["packages"].items())
    if "extends" not in given:
        return RobotConfig(own, file.parent / own["urdf"].text(), measured, packages)
    if file.resolve() in chain:
        raise own["extends"].error("leads in a circle")
    base = read_config(own["extends"].text(), file.parent, (*chain, file.resolve()))
    # `scene: null` or `limits: null` must not wipe out what is inherited.
    stated = {key: f.value for key, f in given.items() if f.value is not None or key == "cup"}
    urdf = file.parent / own["urdf"].text() if "urdf" in stated else base.urdf
    fields = Field(_merge(base.fields.value, stated), file)
    return RobotConfig(fields, urdf, measured | base.measured, packages + base.packages)
