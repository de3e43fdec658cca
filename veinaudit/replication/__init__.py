"""The tables, figures and claims of Valdivia et al., on the user's data."""

from pathlib import Path

from veinaudit.evaluation.audit import Audit
from veinaudit.report import Context


def write_paper(replication: Audit, out: Path, context: Context) -> None:
    """Write out/paper, from the result of `analysis.replicate`."""
    from veinaudit.replication import typeset  # matplotlib is slow to import

    typeset.write(replication, Path(out) / "paper", context)
