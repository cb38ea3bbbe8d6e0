"""The executor's model, with its rollouts and saved movements, and the services for them."""

import json

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.execution import Performer
from primos_ros.execution.choice import require_id
from primos_ros.execution.setups import setup_of
from primos_ros.experience import Experience, Hand, RolloutLog, SavedMovements
from primos_ros.experience.setups import with_task_file
from primos_ros.motion import Planner
from primos_ros.motion.robot.scene import Scene
from primos_ros.nodes.common.messages import floats, outcomes_by_name
from primos_ros.nodes.common.model_requests import joint_map_of, load_model
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.srv import Describe, LoadModel, Recall, Report, SaveMovement
from primos_ros.tasks import Rig, Task


class LoadedModel:
    """Holds the Performer and the Planner of the model that later requests use."""

    def __init__(
        self, hardware: Hardware, gate: Gate, task: Task, rig: Rig, speed_scale: float
    ) -> None:
        node = hardware.node
        self._hardware, self._gate, self._task, self._rig = hardware, gate, task, rig
        self._store, self._speed_scale = node.store(), speed_scale
        self._joint_map = joint_map_of(
            node.names_parameter(
                "joint_map", "Entries model_joint:robot_joint, where names differ."
            )
        )
        place = node.parameter("place", "", "Keeps rollouts apart, such as gazebo or mock.")
        simulated = node.get_parameter("use_sim_time").value
        self._place = place or ("simulator" if simulated else "robot")
        self.log = RolloutLog(self._store.rollout_log_path)
        self._saved = SavedMovements(self._store.data_dir)
        self._loaded: tuple[Performer, Planner] | None = None
        self._setup = ""
        self._name = node.parameter("model", "", "The model in data_dir to load at start.")
        if self._name:
            self._use(self._name)
        node.service(LoadModel, "load_model", self._load_model)
        node.service(Report, "report", self._report)
        node.service(Recall, "recall", self._recall)
        node.service(SaveMovement, "save_movement", self._save_movement)

    @property
    def id(self) -> str:
        """The model's; empty without one."""
        return self._loaded[1].model.id if self._loaded else ""

    def get(self, scene: Scene | None = None) -> tuple[Performer, Planner]:
        """The planner is for `scene`, or for the last one. Raises NotReady without a model."""
        if self._loaded is None:
            names = ", ".join(self._store.model_names()) or "none yet"
            raise NotReady(f"No model is loaded. Call load_model (available: {names}).")
        performer, planner = self._loaded
        if scene is not None and planner.robot.scene is not scene:
            self._loaded = performer, planner.with_scene(scene)
        return self._loaded

    def select(self, task_file: str) -> None:
        """Keep and recall rollouts as this task file's from now on, or as the executor's own."""
        self.get()[0].experience.setup = with_task_file(self._setup, task_file)

    def describe(self, response: Describe.Response) -> None:
        """Fill in the model, if there is one."""
        if self._loaded is not None:
            planner = self._loaded[1]
            model, response.setup = planner.model, self._setup
            response.model, response.model_id = self._name, model.id
            response.joint_names = list(planner.joint_names)
            response.alpha_lower, response.alpha_upper = map(floats, planner.alpha_bounds)
            response.typical_alpha = floats(model.typical_alpha())
            response.outcome_names = list(model.outcomes)

    def _use(self, name: str) -> None:
        task, robot, model = self._task, self._hardware.robot, load_model(self._store, name)
        planner = task.planner(
            robot, model, joint_map=self._joint_map, speed_scale=self._speed_scale
        )
        self._hardware.controllers_for(planner.joint_names)
        self._setup = setup_of(self._place, task, planner, robot.scene.bowl)
        experience = Experience(
            model, self._setup, self.log, task.mishaps, Hand.of(planner), as_taught=task.as_taught
        )
        self._loaded, self._name = (
            (Performer(task, self._rig, experience, self._saved), planner),
            name,
        )
        for doubt in planner.doubts:
            self._rig.warn(doubt)

    def _load_model(self, request: LoadModel.Request, response: LoadModel.Response) -> None:
        self._use(request.model)
        response.model_id = self.id
        response.status.message = "Loaded. A movement under way keeps its own model."

    def _report(self, request: Report.Request, response: Report.Response) -> None:
        if not request.outcomes:
            raise InvalidInput("Give at least one outcome.")
        self.log.report(request.rollout_id, outcomes_by_name(request.outcomes))
        response.status.message = "Logged."

    def _recall(self, request: Recall.Request, response: Recall.Response) -> None:
        self._gate.require_idle()  # reading a long log would hold up `stop`
        self.select(request.task_file)
        experience = self.get()[0].experience
        if request.forget:
            experience.forget()
        memories = experience.recall()
        response.rollouts = json.dumps([memory.to_dict() for memory in memories])
        response.status.message = f"{len(memories)} rollouts count in this set-up."

    def _save_movement(
        self, request: SaveMovement.Request, response: SaveMovement.Response
    ) -> None:
        self._gate.require_idle()
        model = self.get()[1].model
        require_id(model, request.model_id)
        offset = request.offset or None
        self._saved.save(request.name, model, request.alpha, offset, overwrite=request.overwrite)
        response.status.message = "Saved."
