"""The fitter node: data sets in, models out, and α to and from movements."""

import sys

import numpy as np
from trajectory_msgs.msg import JointTrajectory

from primos_ros.demos import Demonstration
from primos_ros.errors import AlreadyExists, InvalidInput, NotFound
from primos_ros.execution.choice import choose, require_id
from primos_ros.experience import Experience
from primos_ros.model import PriMo
from primos_ros.model.summary import summary_text
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.messages import (
    floats,
    outcomes_by_name,
    prediction_messages,
    seconds,
    trajectory_message,
)
from primos_ros.nodes.common.model_requests import load_model
from primos_ros.srv import Decode, Encode, Fit
from primos_ros.tasks import Request

MAX_POINTS = 10_000  # in one request or response


class Fitter(PrimosNode):
    """Serves `fit`, `encode` and `decode`. It is a process of its own, since a fit blocks it."""

    tick_seconds = 0.2

    def __init__(self) -> None:
        super().__init__("fitter")
        self._store = self.store()
        self._last_read: tuple[tuple[str, int, int], PriMo] | None = None
        self.service(Fit, "fit", self._fit)
        self.service(Encode, "encode", self._encode)
        self.service(Decode, "decode", self._decode)

    def _fit(self, request: Fit.Request, response: Fit.Response) -> None:
        demos = self._store.load(request.dataset)
        name = request.model or request.dataset
        path = self._store.model_path(name)
        if path.exists() and not request.overwrite:
            raise AlreadyExists(f"Model {name!r} exists. Choose another name, or set overwrite.")
        model = PriMo.fit(
            demos,
            n_components=request.n_components or None,
            n_basis=request.n_basis or None,
            as_published=request.as_published,
            one_style=request.one_style,
        )
        model.save(path, overwrite=request.overwrite)
        summary = model.summary()
        response.model, response.model_id = name, model.id
        response.joint_names = list(model.joint_names)
        response.n_demonstrations, response.n_components = len(demos), model.n_components
        response.explained_variance = floats(model.explained_variance)
        response.rmse, response.outliers = summary["rmse"], summary["outliers"]
        response.status.message = f"{summary_text(summary)}\nUse it with executor/load_model."

    def _encode(self, request: Encode.Request, response: Encode.Response) -> None:
        model = self._model(request.model)
        require_id(model, request.model_id)
        if bool(request.dataset) == bool(request.trajectory.points):
            raise InvalidInput("Give either a dataset and a demonstration, or a trajectory.")
        if request.dataset:
            demos = {demo.name: demo for demo in self._store.load(request.dataset)}
            if request.demonstration not in demos:
                raise NotFound.among("demonstration", request.demonstration, demos)
            demo = demos[request.demonstration]
        else:
            demo = _demonstration(request.trajectory)
        response.model_id, response.alpha = model.id, floats(model.encode(demo))

    def _decode(self, request: Decode.Request, response: Decode.Response) -> None:
        if not 2 <= request.n_samples <= MAX_POINTS:
            raise InvalidInput(f"n_samples is {request.n_samples}; give 2 to {MAX_POINTS}.")
        model = self._model(request.model)
        target, context = outcomes_by_name(request.target), outcomes_by_name(request.context)
        asked = Request(request.alpha, target, context=context, model_id=request.model_id)
        choice = choose(asked, Experience(model, ""))
        alpha, response.status.message = choice.alpha, choice.message
        response.beyond_demonstrations = choice.beyond_demonstrations
        response.trajectory = trajectory_message(model.decode(alpha, n_samples=request.n_samples))
        response.model_id, response.alpha = model.id, floats(alpha)
        response.predicted = prediction_messages(model.predict_outcomes(alpha, context))

    def _model(self, name: str) -> PriMo:
        """The named model, read again only if its file has changed."""
        path = self._store.model_path(name)
        version = (
            (name, path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else (name, 0, 0)
        )
        if self._last_read is None or self._last_read[0] != version:
            self._last_read = (version, load_model(self._store, name))
        return self._last_read[1]


def _demonstration(trajectory: JointTrajectory) -> Demonstration:
    points, names = trajectory.points, trajectory.joint_names
    if len(points) > MAX_POINTS:
        raise InvalidInput(f"The trajectory has {len(points)} points; the limit is {MAX_POINTS}.")
    if any(len(point.positions) != len(names) for point in points):
        raise InvalidInput(f"Each point needs {len(names)} positions, one for each joint name.")
    times = np.array([seconds(point.time_from_start) for point in points])
    positions = np.array([point.positions for point in points])
    return Demonstration(times, positions, names, name="the request's trajectory")


def main() -> int:
    """Run the node."""
    return run_node(Fitter)


if __name__ == "__main__":
    sys.exit(main())
