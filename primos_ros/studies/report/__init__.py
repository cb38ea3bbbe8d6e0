"""One self-contained HTML page about a model."""

from primos_ros.studies.report.content import report_data
from primos_ros.studies.report.document import report_html

__all__ = ["report_data", "report_html"]
