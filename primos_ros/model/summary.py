"""A model described in a few lines."""

from collections.abc import Mapping
from typing import Any


def summary_text(summary: Mapping[str, Any]) -> str:
    """`PriMo.summary()` for a person."""
    shares = summary["explained_variance"]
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
            *(f"Warning: {warning}" for warning in summary["warnings"]),
        ]
    )
