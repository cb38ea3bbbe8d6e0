"""A model described in a few lines."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from primos_ros.model.fitted import Fitted
from primos_ros.model.fitting.outliers import find_outliers
from primos_ros.model.styles.style import Style

MOST_NAMED = 12


def summarise(model: Fitted, styles: Sequence[Style], rmse: float) -> dict[str, Any]:
    """The body of `PriMo.summary()`."""
    outliers = find_outliers(model, [style.members for style in styles])
    gaps = [
        {"styles": [first + 1, second + 1], **gap._asdict()}
        for first, style in enumerate(styles)
        for second, gap in style.gaps.items()
        if first < second
    ]
    blurred = [
        f"The components cannot keep styles {gap['styles'][0]} and {gap['styles'][1]} apart, so "
        "movements between them are not refused. Fit more components, or one model for each."
        for gap in gaps
        if gap["width"] <= 0
    ]
    return {
        "demonstrations": len(model.demo_names),
        "joint_names": list(model.joint_names),
        "grippers": list(model.grippers),
        "still_joints": list(model.still_joints),
        "n_components": model.n_components,
        "why_components": model.why_components,
        **asdict(model.settings),
        "explained_variance": model.explained_variance.tolist(),
        "rmse": rmse,
        "duration": float(np.exp(model.space.timing.mean[0])),
        "outcomes": list(model.outcomes),
        "context": list(model.contexts),
        "styles": [list(style.names) for style in styles],
        "gaps": gaps,
        "outliers": [name for name, _ in outliers],
        "warnings": [sentence for _, sentence in outliers] + blurred,
    }


def summary_text(summary: Mapping[str, Any]) -> str:
    """`PriMo.summary()` for a person."""
    shares = summary["explained_variance"]
    optional = {"Grippers": "grippers", "Never moving": "still_joints", "Context": "context"}
    return "\n".join(
        [
            f"Model {summary['id']}: {summary['demonstrations']} demonstrations of "
            f"{len(summary['joint_names'])} joints, about {summary['duration']:.1f} s each.",
            f"Joints: {', '.join(summary['joint_names'])}",
            f"Components: {summary['n_components']} ({summary['why_components']}).",
            f"Basis functions: {summary['n_basis']} a joint.",
            f"Explained variance: {sum(shares):.1%} = {' + '.join(f'{s:.1%}' for s in shares)}",
            f"Error on the demonstrations: {summary['rmse']:.4f} rad RMS.",
            f"Outcomes: {', '.join(summary['outcomes']) or 'none'}",
            *(
                f"{word}: {', '.join(summary[key])}"
                for word, key in optional.items()
                if summary[key]
            ),
            *_style_lines(summary["styles"], summary["gaps"]),
            *(f"Warning: {warning}" for warning in summary["warnings"]),
        ]
    )


def _style_lines(styles: Sequence[Sequence[str]], gaps: Sequence[Mapping[str, Any]]) -> list[str]:
    if len(styles) == 1:
        return []
    lines = [
        f"Styles: {len(styles)}. Movements between them are refused; if those are safe, fit with "
        "--one-style."
    ]
    for number, names in enumerate(styles, start=1):
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        lines.append(f"  Style {number}: {', '.join(names[:MOST_NAMED])}{more}")
    return lines + [
        f"  Styles {gap['styles'][0]} and {gap['styles'][1]} pass {gap['width']:.2g} rad apart at "
        f"phase {gap['phase']:.2f}, above all in {gap['joint']}."
        for gap in gaps
        if gap["width"] > 0
    ]
