"""One movement from the home pose, planned and simulated in this process."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from primos_ros.errors import InvalidInput
from primos_ros.motion import Planner, Robot
from primos_ros.pouring.scale import SETTLE_SECONDS


def robot_with(joint_names: Sequence[str]) -> Robot:
    """The built-in robot that has these joints, or InvalidInput."""
    for name in ("lwr", "darias"):
        robot = Robot.load(name)
        if set(joint_names) <= set(robot.joint_names):
            return robot
    raise InvalidInput(
        f"Neither lwr nor darias has the joints {', '.join(joint_names)}. Describe your arm with "
        "`primos robot init FILE.urdf`, and pass that YAML as --robot."
    )


def simulate(
    planner: Planner,
    alpha: ArrayLike = (),
    *,
    target: Mapping[str, float] | None = None,
    offset: ArrayLike | None = None,
    nearest: bool = False,
    allow_slowing: bool = False,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Perform `alpha`, or the α for `target`; the result has the fields of the executor's reply."""
    robot, model = planner.robot, planner.model
    solution = model.alpha_for(target) if target else None
    plan = planner.plan(
        solution.alpha if solution else alpha,
        robot.home[[robot.joint_names.index(name) for name in planner.joint_names]],
        offset=offset,
        allow_slowing=allow_slowing or not target,
        nearest=nearest,
    )
    predicted = model.predict_outcomes(plan.alpha) if offset is None else {}
    verdict = f"{'Feasible' if dry_run else 'Simulated'} on {robot.name}."
    result: dict[str, Any] = {
        "message": f"{verdict} {solution.message}" if solution else verdict,
        "model_id": model.id,
        "alpha": plan.alpha.tolist(),
        "duration": float(plan.trajectory.times[-1]),
        "approach_duration": plan.approach_duration,
        "approach_slowing": plan.approach_slowing,
        "movement_slowing": plan.movement_slowing,
        "beyond_demonstrations": bool(solution and solution.beyond_demonstrations),
        "predicted": {
            name: {"mean": float(mean), "std": float(std)}
            for name, (mean, std) in predicted.items()
        },
        "outcomes": {},
    }
    if not dry_run:
        from primos_ros.sim.world import World

        world = World(robot)
        result["tracking_error"] = world.follow(plan.trajectory)
        if world.scale_grams is not None:
            world.wait(SETTLE_SECONDS)
            result["outcomes"] = {"grams": world.scale_grams, "spilt": world.spilt_grams}
    return result
