"""The scene as it is now: the robot's YAML, the topic `bowl` and the service `set_scene`."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, NotReady
from primos_ros.motion import Robot
from primos_ros.motion.robot import urdf
from primos_ros.motion.robot.scene import Scene
from primos_ros.motion.robot.shapes import MAX_LENGTH, Shape
from primos_ros.nodes.common.base import PrimosNode
from primos_ros.nodes.common.bowl_topic import FRAME, MAX_AGE, BowlTopic
from primos_ros.nodes.common.messages import floats
from primos_ros.nodes.common.scene_messages import box_messages, box_of
from primos_ros.srv import Describe, SetScene

MAX_BOXES = 200
MAX_NAME = 64
CHECKED_SHARE = 0.8  # of the clearance is what a plan is sure to keep


class LiveScene:
    """Gives each plan its scene, and notices when that scene is no longer true.

    Attributes:
        scene: The last one that was known. It is the same object until something changes.
    """

    def __init__(self, node: PrimosNode, robot: Robot) -> None:
        self._robot, self.scene, self._source = robot, robot.scene, "yaml"
        self._links = list(urdf.links_of(ElementTree.fromstring(robot.urdf)))
        self._frames = [link for link in self._links if _is_world(robot, link)]
        max_age = node.parameter(
            "max_bowl_age", MAX_AGE, "Seconds after which the bowl's pose is stale.", (0.05, 3600)
        )
        self._topic = BowlTopic(node, node.now, max_age, self._frames)
        self._allowed = CHECKED_SHARE * robot.scene.clearance
        self._added: dict[str, Shape] = {}
        node.service(SetScene, "set_scene", self._set)

    def poll(self) -> None:
        """Take in the bowl's poses."""
        self._topic.poll()

    def current(self) -> Scene:
        """The scene for a new plan. Raises NotReady if the bowl is lost or is being moved."""
        if self.scene.bowl is not None and (place := self._topic.position()) is not None:
            if self._topic.unrest > self._allowed:
                raise NotReady("The bowl is moving, or its pose is unsteady. Ask again.")
            self._place_bowl(place, "topic")
        return self.scene

    def last_known(self) -> Scene:
        """As `current`, but a lost bowl stays where it was last seen."""
        self.poll()
        if self.scene.bowl is not None and (place := self._topic.smoothed()) is not None:
            self._place_bowl(place, "topic")
        return self.scene

    def change_since(self, planned: Scene) -> str:
        """What makes a plan for that scene unsafe now, as a clause; empty if nothing does.

        A topic that falls silent is no change, since the arm may well hide the bowl.
        """
        now = self.last_known()
        if now.boxes is not planned.boxes:
            return "the scene's boxes have changed"
        if now.bowl is None or planned.bowl is None:
            return ""
        moved = float(np.linalg.norm(now.bowl.position - planned.bowl.position))
        return f"the bowl has moved by {1000 * moved:.0f} mm" if moved > self._allowed else ""

    def describe(self, response: Describe.Response) -> None:
        """Fill in the scene."""
        scene = self.last_known()
        response.scene_frame, response.boxes = FRAME, box_messages(scene)
        response.scene_measured = self._robot.scene_measured
        response.scene_caveats = list(self._robot.caveats)
        if scene.bowl is not None:
            response.bowl_position, response.bowl_source = floats(scene.bowl.position), self._source

    def _place_bowl(self, place: Array, source: str) -> None:
        self._source, bowl = source, self.scene.bowl
        if bowl is not None and not np.array_equal(place, bowl.position):
            self.scene = replace(self.scene, bowl=replace(bowl, position=place))

    def _set(self, request: SetScene.Request, response: SetScene.Response) -> None:
        if request.frame_id and request.frame_id.removeprefix("/") not in self._frames:
            raise InvalidInput(
                f"Give the scene in the frame {FRAME!r}, not {request.frame_id[:64]!r}."
            )
        added = self._with_boxes(request)
        if len(request.bowl_position):
            place = self._checked_place(np.array(request.bowl_position))
            self._topic.forget()
            self._place_bowl(place, "service")
        if request.boxes or added.keys() != self._added.keys():
            self.scene = replace(self.scene, boxes=(*self._robot.scene.boxes, *added.values()))
        self._added = added
        response.status.message = f"Set. Boxes beside the YAML's: {', '.join(added) or 'none'}."

    def _with_boxes(self, request: SetScene.Request) -> dict[str, Shape]:
        added = {} if request.clear_boxes else dict(self._added)
        if len(added.keys() | {box.name for box in request.boxes}) > MAX_BOXES:
            raise InvalidInput(f"The scene takes at most {MAX_BOXES} further boxes.")
        taken = {"cup", "table", "bowl", "floor", *self._links}
        taken |= {box.name for box in self._robot.scene.boxes}
        for box in request.boxes:
            if box.name in taken or not 0 < len(box.name.strip()) <= MAX_NAME:
                raise InvalidInput(
                    f"A box needs a name of 1 to {MAX_NAME} characters that no link and nothing "
                    f"in the robot's YAML has, not {box.name[:MAX_NAME]!r}."
                )
            added[box.name] = box_of(box)
        return added

    def _checked_place(self, place: Array) -> Array:
        if self.scene.bowl is None:
            raise InvalidInput("The robot's YAML has no bowl. Give its size there first.")
        if place.shape != (3,) or not (np.abs(place) <= MAX_LENGTH).all():
            raise InvalidInput(f"bowl_position is x, y and z in metres, not {place[:4].tolist()}.")
        self.poll()
        if self._topic.alive:
            raise InvalidInput(
                "The topic `bowl` gives the bowl's place, and would undo this at once. End its "
                "publisher first; in a simulator, move the bowl with `reset`."
            )
        return place


def _is_world(robot: Robot, link: str) -> bool:
    """Whether a link's frame is the scene's, as that of the description's root is."""
    (body, pose), (world, origin) = robot.kinematics.locate(link), robot.kinematics.locate(None)
    return body == world and bool(np.allclose(pose, origin, atol=1e-9))
