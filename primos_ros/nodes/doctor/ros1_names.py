"""The names for a robot's YAML, read from a running ROS 1 master. This needs no ROS."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml

from primos_ros.errors import NotReady
from primos_ros.motion import Robot
from primos_ros.nodes.doctor.ros1_graph import listen, published, visitor
from primos_ros.nodes.ros1.manager import list_controllers, manager_of
from primos_ros.nodes.ros1.wire import messages
from primos_ros.nodes.ros1.wire.peer import Peer

_ACTION = "/follow_joint_trajectory/status"


def suggest(master: str) -> str:
    """A YAML to start from. What cannot be told from the graph is left as a comment.

    Raises:
        NotReady: The master does not answer.
    """
    peer = visitor(master)
    try:
        topics = published(peer)
    except OSError as error:
        raise NotReady(f"The ROS 1 master at {master} does not answer ({error}).") from error
    names = [topic.removesuffix(_ACTION) for topic in topics if topic.endswith(_ACTION)]
    arms = {name: joints for name in names if len(joints := _joints_of(peer, name)) == 7}
    # Darias's right arm comes first, and is the one with the cup.
    chosen = sorted(arms, key=lambda name: "left" in name or arms[name][0].startswith("L_"))[:2]
    sources = [topic for topic, kind in topics.items() if kind == messages.JOINT_STATE]
    wanted = {joint for name in chosen for joint in arms[name]}
    ros: dict[str, Any] = {"ros1_master": master}
    notes = ["Check every name. Then add your cup, table and bowl, as config/darias.yaml shows."]
    if source := _best_source(master, sources, wanted):
        ros["joint_states"] = source
    else:
        notes.append("No topic carries joint states. Start the driver, and ask again.")
    scales = [topic for topic, kind in topics.items() if kind in messages.READINGS]
    if scale := next((each for each in scales if re.search("scale|weigh|gram", each)), None):
        ros["scale"] = scale
    darias = len(chosen) > 1 or any(joint.startswith("R_") for joint in wanted)
    settings: dict[str, Any] = {"version": 1, "extends": "darias" if darias else "lwr"}
    renamed: dict[str, str] = {}
    ros["arms"] = {}
    for (arm, ours), name in zip(
        Robot.load(settings["extends"]).arms.items(), chosen, strict=False
    ):
        ros["arms"][arm] = {"controller": name}
        if set(ours.joint_names) != set(arms[name]):
            renamed |= dict(zip(ours.joint_names, arms[name], strict=True))
        if stopped := _stopped_beside(peer, name):
            notes.append(
                f"Stopped beside {name}: {', '.join(stopped)}. Make one the arm's "
                "teaching_controller only if you know that it frees the arm."
            )
    if renamed:
        settings["joint_names"] = renamed
        notes.append("joint_names takes each controller to list its joints from base to flange.")
    if others := [name for name in names if name not in chosen]:
        notes.append(f"Further trajectory controllers: {', '.join(others)}.")
    if not names:
        notes.append("No trajectory controller was found. On Darias, start darias_ros1.py.")
    comments = "".join(f"# {' '.join(note.split())}\n" for note in notes)
    return comments + yaml.safe_dump(settings | {"ros": ros}, sort_keys=False).rstrip()


def _joints_of(peer: Peer, controller: str) -> list[str]:
    with suppress(OSError, TypeError):
        return [str(name) for name in peer.ask("getParam", f"{controller}/joints")]
    return []


def _best_source(master: str, topics: Sequence[str], joints: set[str]) -> str | None:
    """The topic with the most of these joints; of equals, the fastest, which is the driver's."""
    merit = {}
    for topic, heard in listen(master, topics)[0].items():
        if heard:
            newest = {each.node: each.data for each in heard}.values()
            names = {n for data in newest for n in messages.decode(messages.JOINT_STATE, data).name}
            merit[topic] = len(names & joints), len(heard)
    return max(merit, key=merit.__getitem__, default=None)


def _stopped_beside(peer: Peer, controller: str) -> list[str]:
    with suppress(NotReady):
        loaded = list_controllers(peer, manager_of(controller))
        return [f"{name} ({each.type})" for name, each in loaded.items() if not each.running]
    return []
