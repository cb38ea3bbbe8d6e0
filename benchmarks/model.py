"""Fitting, decoding and conditioning beside movement-primitives and mp-pytorch.

The peers come from benchmarks/requirements.txt; without them their columns stay empty. Run alone,
this prints how time and memory grow with ten times the demonstrations, samples or joints,
and how often styles are found.
"""

import importlib.util
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from timing import Row, best_seconds

from primos_ros.demos import Demonstration
from primos_ros.model import PriMo, ViaPoint
from primos_ros.model.basis import Basis
from primos_ros.model.styles.style import find_styles
from primos_ros.studies.comparison import compare
from primos_ros.studies.report import report_html

SMALL, LARGE = (20, 1000, 7), (42, 500, 62)
N_BASIS, N_COMPONENTS, N_SAMPLES = 20, 5, 500
BUDGET = 0.5

Jobs = dict[str, Callable[[], object]]


def synthetic(n: int, samples: int, joints: int) -> list[Demonstration]:
    """Smooth movements with idle ends that vary in path, pace and duration, with sensor noise."""
    random, progress = np.random.default_rng(0), np.linspace(0, 1, samples)
    orders = np.arange(1, 7)[:, None]
    shared, names = random.normal(size=(6, joints)), [f"joint_{j}" for j in range(joints)]
    demos = []
    for _ in range(n):
        begin, end = random.uniform(0.02, 0.15), random.uniform(0.85, 0.98)
        moved = np.clip((progress - begin) / (end - begin), 0, 1) ** random.uniform(0.8, 1.25)
        phases = moved**2 * (3 - 2 * moved)
        amplitudes = (shared + 0.2 * random.normal(size=shared.shape)) / orders**2
        positions = np.cos(np.pi * orders * phases).T @ amplitudes
        positions += 1e-4 * random.normal(size=positions.shape)
        outcomes = {"grams": 100 + 100 * amplitudes[0, 0] + random.normal()}
        demos.append(Demonstration(random.uniform(6, 9) * progress, positions, names, outcomes))
    return demos


def plain_numpy_fit(positions: np.ndarray) -> object:
    """The least that a fit can do: one shared basis, ridge regression and an SVD."""
    features = Basis.published(N_BASIS)(np.linspace(0, 1, positions.shape[1]))
    solver = np.linalg.solve(features.T @ features + 1e-6 * np.eye(N_BASIS), features.T)
    weights = (solver @ positions).reshape(len(positions), -1)
    return np.linalg.svd(weights - weights.mean(axis=0), full_matrices=False)


def movement_primitives_jobs(demos: list[Demonstration], weights: np.ndarray) -> Jobs:
    """It has no derivatives for given weights, so its decoding takes finite differences."""
    from movement_primitives.promp import ProMP

    joints, times = len(demos[0].joint_names), np.linspace(0, 1, N_SAMPLES)
    promp = ProMP(joints, N_BASIS).from_weight_distribution(weights[0], np.eye(weights.shape[1]))
    noise = 1e-6 * np.eye(joints)

    def decode(row: np.ndarray) -> object:
        positions = promp.trajectory_from_weights(times, row)
        velocities = np.gradient(positions, times[1], axis=0)
        return positions, velocities, np.gradient(velocities, times[1], axis=0)

    return {
        "fit": lambda: [promp.weights(demo.times.copy(), demo.positions) for demo in demos],
        "one": lambda: decode(weights[0]),
        "many": lambda: [decode(row) for row in weights],
        "condition": lambda: promp.condition_position(np.zeros(joints), noise, t=0.5),
    }


def mp_pytorch_jobs(demos: list[Demonstration], weights: np.ndarray) -> Jobs:
    """Its decoding gives positions and velocities, in single precision."""
    import torch
    from mp_pytorch.mp import MPFactory

    torch.set_num_threads(1)
    shape = {"num_basis": N_BASIS, "basis_bandwidth_factor": 2, "num_basis_outside": 0}
    make = partial(MPFactory.init_mp, "promp", shape, num_dof=len(demos[0].joint_names), tau=1)
    fitter, decoder = make(), make()
    positions = torch.tensor(np.stack([demo.positions for demo in demos]), dtype=torch.float32)
    progress = torch.linspace(0, 1, positions.shape[1]).expand(len(demos), -1)
    times, parameters = torch.linspace(0, 1, N_SAMPLES), torch.tensor(weights, dtype=torch.float32)

    def decode(rows: torch.Tensor) -> object:
        decoder.update_inputs(times=times.expand(*rows.shape[:-1], -1), params=rows)
        return decoder.get_traj_pos(), decoder.get_traj_vel()

    return {
        "fit": lambda: fitter.learn_mp_params_from_trajs(progress, positions),
        "one": lambda: decode(parameters[0]),
        "many": lambda: decode(parameters),
    }


def best_peers(demos: list[Demonstration], weights: np.ndarray) -> dict[str, tuple[str, float]]:
    """For each job, the faster of the installed peers and its time."""
    best: dict[str, tuple[str, float]] = {}
    peers = {"movement_primitives": movement_primitives_jobs, "mp_pytorch": mp_pytorch_jobs}
    for name, jobs in peers.items():
        if importlib.util.find_spec(name):
            for job, call in jobs(demos, weights).items():
                seconds = best_seconds(call, BUDGET)
                if job not in best or seconds < best[job][1]:
                    best[job] = name.replace("_", "-"), seconds
    return best


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure() -> Iterable[Row]:
    small, large = synthetic(*SMALL), synthetic(*LARGE)
    fit = partial(PriMo.fit, n_components=N_COMPONENTS, n_basis=N_BASIS)
    model = fit(small)
    alphas = model.distribution.sample(1000, seed=0)
    peers = best_peers(small, np.stack([model.weights(alpha).ravel() for alpha in alphas]))

    def row(job: str, call: Callable[[], object], peer: str = "", goal: str = "") -> Row:
        return Row(job, best_seconds(call, BUDGET), *peers.get(peer, ("", None)), goal)

    yield row("Fit small, `align=False`", lambda: fit(small, align=False), "fit", "25× faster")
    yield row("Fit small, defaults", lambda: PriMo.fit(small, N_COMPONENTS), "fit", "2× faster")
    positions = np.stack([demo.positions for demo in large])
    peers["numpy"] = "plain NumPy", best_seconds(lambda: plain_numpy_fit(positions), BUDGET)
    unaligned = partial(fit, large, align=False)
    job = f"Fit large, `align=False` ({peak_megabytes(unaligned):.0f} MB)"
    yield row(job, unaligned, "numpy", "within 4×, under 150 MB")
    yield row("Fit large, defaults", lambda: fit(large))
    yield row("Decode one", lambda: model.decode(alphas[0], N_SAMPLES), "one", "3× faster")
    yield row("Decode 1,000", lambda: model.decode(alphas, N_SAMPLES), "many", "15× faster")
    point = ViaPoint(0.5, np.zeros(SMALL[2]))
    yield row("Condition on a via-point", lambda: model.condition(point), "condition", "2× faster")
    yield row("Encode one", lambda: model.encode(small[0]))
    yield row("Predict an outcome", lambda: model.predict_outcomes(alphas[0]))
    yield row("Find the α for an outcome", lambda: model.alpha_for({"grams": 110}))
    yield row("Find the styles, small", lambda: find_styles(model, np.empty((SMALL[0], 0))))
    yield row("Find the styles, large", partial(find_styles, fit(large), np.empty((LARGE[0], 0))))
    yield row("Report, small", lambda: report_html(model))
    yield row("Report, large", partial(report_html, fit(large)))
    yield row("Compare, small", lambda: compare(small))


def print_growth() -> None:
    print("| Demonstrations × samples × joints | Fit | `align=False` |\n|---|---|---|")
    for size in (SMALL, *(SMALL * (1 + 9 * np.eye(3, dtype=int)))):
        demos = synthetic(*size)
        calls = [partial(PriMo.fit, demos, N_COMPONENTS, align=align) for align in (True, False)]
        cells = [f"{1e3 * best_seconds(c):.0f} ms, {peak_megabytes(c):.1f} MB" for c in calls]
        print(f"| {' × '.join(map(str, size))} | {' | '.join(cells)} |")


def print_styles(sizes: tuple[int, ...] = (4, 6, 8, 12, 20), sets: int = 100) -> None:
    """How often two styles are found in movements past a post, and in ones that have only one."""
    random, phases = np.random.default_rng(0), np.linspace(0, 1, 101)
    waves = np.cos(np.pi * np.arange(4)[:, None] * phases)

    def past_a_post(n: int, most: float) -> np.ndarray:
        swerves = random.uniform(0.22, most, n) * (-1) ** np.arange(n)
        sizes = [random.uniform(0.9, 1.1, n), swerves, random.uniform(0.2, 0.4, n)]
        shapes = np.column_stack([phases, np.sin(np.pi * phases), phases])
        return np.transpose(sizes)[:, None] * shapes + random.normal(0, 0.02, (n, 1, 3))

    def one_style(n: int) -> np.ndarray:
        ways = 0.1 * random.normal(size=(random.choice([1, 2, 8]), 4, 7))
        return waves.T @ np.tensordot(random.uniform(size=(n, len(ways))), ways, 1)

    def is_split(paths: np.ndarray) -> bool:
        demos = (Demonstration(phases, path, "abcdefg"[: path.shape[1]]) for path in paths)
        return len(PriMo.fit(demos, trim=False, align=False).styles) > 1

    print(f"\n| Demonstrations | {' | '.join(map(str, sizes))} |\n|{'---|' * (1 + len(sizes))}")
    for name, make in (
        ("Either side of a post, 0.22 to 0.32 rad from it", partial(past_a_post, most=0.32)),
        ("The same, 0.22 to 0.5 rad from it", partial(past_a_post, most=0.5)),
        ("One style that varies evenly in 1, 2 or 8 random ways", one_style),
    ):
        shares = (np.mean([is_split(make(n)) for _ in range(sets)]) for n in sizes)
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |")


if __name__ == "__main__":
    print_growth()
    print_styles()
