"""The figures of a comparison. Importing this needs Matplotlib."""

import io

import numpy as np

from primos_ros.files import signature
from primos_ros.optional import needs
from primos_ros.studies.bands import PHASES, WIDTH
from primos_ros.studies.comparison import Comparison
from primos_ros.studies.grid import BASIS_SIZES, METHODS, PARAMETER_PCA, PUBLISHED

with needs("matplotlib", "Plotting"):
    from matplotlib.figure import Figure

MOST_JOINTS = 7
MOST_CURVES = 50


def pictures(comparison: Comparison) -> dict[str, bytes]:
    """PNG files by name."""
    files = {}
    for draw in (heat_maps, parameters, bands):
        image = io.BytesIO()
        draw(comparison).savefig(
            image, format="png", dpi=90, metadata={"Description": signature("compare")}
        )
        files[f"{draw.__name__}.png"] = image.getvalue()
    return files


def heat_maps(comparison: Comparison) -> Figure:
    """Error over (f, c) for PriMo and for parameter-space PCA, and their difference."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    for row, (split, grid) in zip(figure.subplots(2, 3), comparison.grids.items(), strict=True):
        rank = np.isfinite(grid.errors[PUBLISHED]).sum(axis=1).max()
        primo, pca = (grid.errors[method][:, :rank] for method in (PUBLISHED, PARAMETER_PCA))
        shared = (np.nanmin(primo), np.nanmax(pca))
        panels = (
            (PUBLISHED, primo, shared, "viridis"),
            (PARAMETER_PCA, pca, shared, "viridis"),
            ("PCA minus PriMo", pca - primo, (0, None), "magma"),
        )
        for axes, (title, errors, (low, high), colours) in zip(row, panels, strict=True):
            cells = (np.arange(rank + 1) + 0.5, np.arange(len(BASIS_SIZES) + 1) - 0.5)
            mesh = axes.pcolormesh(*cells, errors, vmin=low, vmax=high, cmap=colours)
            axes.set_yticks(range(len(BASIS_SIZES)), map(str, BASIS_SIZES), fontsize=8)
            axes.xaxis.get_major_locator().set_params(integer=True)
            axes.set_title(f"{title}, {split.replace('_', ' ')}", fontsize=10)
            axes.set(xlabel="components c", ylabel="basis functions f")
            figure.colorbar(mesh, label="RMSE, rad")
    return figure


def parameters(comparison: Comparison) -> Figure:
    """Parameters a movement against the NRMSE that they reach."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (split, grid) in zip(panels, comparison.grids.items(), strict=True):
        for method in METHODS:
            counts, errors = grid.frontier(method)
            axes.step(errors / comparison.pooled_std, counts, where="pre", label=method)
        axes.set(title=split.replace("_", " ").capitalize(), xlabel="NRMSE", yscale="log")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("parameters a movement")
    panels[0].legend(fontsize=8)
    return figure


def bands(comparison: Comparison) -> Figure:
    """The 95% bands of the joints that vary most, over the demonstrations."""
    study = comparison.bands
    joints = np.sort(np.argsort(-study.positions.var(axis=0).mean(axis=0))[:MOST_JOINTS])
    figure = Figure(figsize=(2.7 * len(study.bands), 0.9 + 1.3 * len(joints)), layout="constrained")
    panels = figure.subplots(
        len(joints), len(study.bands), sharex=True, sharey="row", squeeze=False
    )
    for row, joint in zip(panels, joints, strict=True):
        row[0].set_ylabel(comparison.joint_names[joint], fontsize=8, parse_math=False)
        for axes, (mean, std) in zip(row, study.bands.values(), strict=True):
            axes.plot(PHASES, study.positions[:MOST_CURVES, :, joint].T, color="0.6", lw=0.4)
            lower, upper = (mean[:, joint] + sign * WIDTH * std[:, joint] for sign in (-1, 1))
            axes.fill_between(PHASES, lower, upper, alpha=0.3)
            axes.plot(PHASES, mean[:, joint])
    for axes, (label, (inside, outside)) in zip(panels[0], study.coverage.items(), strict=True):
        axes.set_title(f"{label}\nholds {inside:.0%}; held out {outside:.0%}", fontsize=10)
    figure.supxlabel("phase", fontsize=10)
    figure.supylabel("rad", fontsize=10)
    return figure
