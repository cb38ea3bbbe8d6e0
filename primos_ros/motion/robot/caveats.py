"""What the checks leave out for a robot, so that nothing is skipped in silence."""

from collections.abc import Collection, Iterator, Sequence

from primos_ros.motion.robot.config import RobotConfig
from primos_ros.motion.robot.kinematics import Kinematics
from primos_ros.motion.robot.shapes import Shape
from primos_ros.motion.robot.yaml_field import Field


def bare_links(
    field: Field, links: Collection[str], shapes: Sequence[Shape], kinematics: Kinematics
) -> list[str]:
    """One link of each body of an arm that has no shape. The YAML must have said so."""
    bodies = {link: kinematics.locate(link)[0] for link in links}
    covered = {kinematics.locate(link)[0] for link in (None, *(shape.link for shape in shapes))}
    bare, arms = [], range(len(kinematics.joint_names))
    for body in sorted(set(arms) - covered):
        members = [link for link in links if bodies[link] == body]
        if all(field[link].value != [] for link in members):
            raise field[members[0]].error(
                "is missing: this link moves and has no collision shape, so it could hit anything. "
                "Give it shapes, or [] if those of its neighbours cover it"
            )
        bare.append(members[0])
    return bare


def caveats(
    settings: RobotConfig, ignored: Collection[frozenset[str]], guessed: list[str], bare: list[str]
) -> Iterator[str]:
    """One sentence for each kind of thing that the checks cannot vouch for."""
    if not settings.scene_measured:
        yield "Cup, table and bowl are not measured: give each in your own YAML, or set it to null."
    if guessed:
        yield (
            f"The shapes or places of {', '.join(guessed)} are guesses: "
            "correct them, and empty `guessed`."
        )
    if bare:
        yield f"Without a collision shape of their own: {', '.join(bare)}."
    if ignored:
        pairs = sorted(" and ".join(sorted(pair)) for pair in ignored)
        yield f"Not checked against each other: {'; '.join(pairs)}."
    if close := settings.fields["close"].items():
        kept = ("{} and {} ({} m)".format(*entry.value) for entry in close)
        yield f"Kept less far apart than the clearance: {'; '.join(kept)}."
    if locked := settings.fields["locked"].entries():
        yield f"Taken to stay at their positions under `locked`: {', '.join(locked)}."
