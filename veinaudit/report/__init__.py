"""Tables, figures and pages from an audit. Nothing here computes a statistic."""

from pathlib import Path
from typing import TYPE_CHECKING

from veinaudit.report.output import Context, write_table

if TYPE_CHECKING:
    from veinaudit.evaluation.audit import Audit

__all__ = ["Context", "write_report", "write_table"]


def write_report(audit: "Audit", out: Path, context: Context) -> None:
    """Write out/tables, out/figures and out/report.html."""
    from veinaudit.report import page  # matplotlib is slow to import

    page.write(audit, Path(out), context)
