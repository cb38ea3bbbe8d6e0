"""A comparison as Markdown for people and as CSV for spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np

from primos_ros.studies.comparison import NRMSE_BOUNDS, SPLITS, Comparison
from primos_ros.studies.grid import BASIS_SIZES, METHODS

ERRORS = {
    "path": "Path",
    "in_seconds": "At equal seconds, trimmed",
    "in_progress": "At equal shares of the duration, trimmed",
}
CSV_COLUMNS = (
    *("method", "n_basis", "n_components"),
    *(f"{split}_{kind}" for split in SPLITS for kind in ("rmse", "nrmse", "of_spread")),
)


def markdown(comparison: Comparison) -> str:
    """The main figures. Each cell reads "in sample / held out"."""
    summary, models = comparison.summary(), comparison.models.values()
    rows = [
        [f"{label}, mrad", *(_pair(f"{1e3 * m[s][key]:.1f}" for s in SPLITS) for m in models)]
        for key, label in ERRORS.items()
    ]
    for name in comparison.models["default"]["held_out"]["outcomes"]:
        cells = (_pair(f"{m[s]['outcomes'][name]:.3g}" for s in SPLITS) for m in models)
        rows.append([f"Predicted {_as_text(name)}, RMSE", *cells])
    needed = [
        [method, *(_pair(by[s][str(bound)] or "–" for s in SPLITS) for bound in NRMSE_BOUNDS)]
        for method, by in summary["parameters_for_nrmse"].items()
    ]
    coverage = [
        [label, _pair(f"{share:.0%}" for share in shares)]
        for label, shares in comparison.bands.coverage.items()
    ]
    shares = (f"{b} ({b * comparison.pooled_std / comparison.spread:.2f})" for b in NRMSE_BOUNDS)
    return "\n\n".join(
        [
            f"{summary['demonstrations']} demonstrations of {len(comparison.joint_names)} joints. "
            "Each cell reads: in sample / held out.",
            f"## Error with {comparison.n_components} components",
            _table(["Error", "Default", "As published"], rows),
            "## Parameters needed, without trimming or alignment",
            f"NRMSE divides by the standard deviation of all values, {comparison.pooled_std:.4g} "
            "rad. In brackets is the same error as a share of the spread about the mean movement, "
            f"{comparison.spread:.4g} rad. A dash means that no size reaches it.",
            _table(["NRMSE", *shares], needed),
            *_autoencoder(comparison),
            "## Positions inside the 95% band",
            _table(["Model, as published", "Share"], coverage),
        ]
    )


def _autoencoder(comparison: Comparison) -> list[str]:
    rows = [
        [str(size), *(_pair(f"{1e3 * error:.1f}" for error in pair) for pair in errors.values())]
        for size, errors in comparison.autoencoder.items()
    ]
    section = [
        "## An autoencoder in place of the PCA",
        "The RMSE in mrad, for the same weights, without trimming or alignment.",
        _table(["Numbers a movement", "PCA", "Autoencoder"], rows),
    ]
    return section if rows else []


def grid_csv(comparison: Comparison) -> str:
    """One row for each method, f and c."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    scales = (1.0, comparison.pooled_std, comparison.spread)
    writer.writerow(CSV_COLUMNS)
    for method in METHODS:
        errors = np.stack([comparison.grids[split].errors[method] for split in SPLITS], axis=-1)
        for row, column in np.argwhere(np.isfinite(errors[..., 0])):
            values = np.outer(errors[row, column], 1 / np.array(scales)).ravel()
            cells = ("" if np.isnan(value) else f"{value:.6g}" for value in values)
            writer.writerow([method, BASIS_SIZES[row], column + 1, *cells])
    return text.getvalue()


def _pair(values: Iterable[object]) -> str:
    return " / ".join(map(str, values))


def _as_text(name: str) -> str:
    """A user's name, with nothing left that Markdown would act on."""
    return re.sub(r"([^\w ]|_)", r"\\\1", " ".join(name.split()))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
