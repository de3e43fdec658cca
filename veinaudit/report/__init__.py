"""Tables, figures and pages from an audit. Nothing here computes a statistic."""

from pathlib import Path
from typing import TYPE_CHECKING

from veinaudit.report.context import Context
from veinaudit.spreadsheets import write_table

if TYPE_CHECKING:
    from veinaudit.evaluation.audit import Audit

__all__ = ["Context", "write_report", "write_table"]


def write_report(audit: "Audit", out: Path, context: Context) -> None:
    """Write an audit's page, with its tables and figures beside it.

    Parameters
    ----------
    audit : Audit
        From `evaluate`. Nothing that describes a single person is written.
    out : Path
        The folder that gets `report.html`, `tables/` and `figures/`.
    context : Context
        Where the scores came from.
    """
    from veinaudit.report import page  # matplotlib is slow to import

    page.write(audit, Path(out), context)
