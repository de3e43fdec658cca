"""The tables, figures and claims of Valdivia et al., on the user's data.

`analysis` runs their audit, and adds `tables` and `claims` to it. `folder` writes those, with the
`printed` tables and the `figures`.
"""

from pathlib import Path

from veinaudit.evaluation.audit import Audit
from veinaudit.report import Context


def write_paper(replication: Audit, out: Path, context: Context) -> None:
    """Write the paper's tables as CSV, Markdown and LaTeX, its figures, and its claims.

    Parameters
    ----------
    replication : Audit
        From `analysis.replicate`.
    out : Path
        The folder that gets `paper/`.
    context : Context
        Where the scores came from. Every table and figure repeats it.
    """
    from veinaudit.replication import folder  # matplotlib is slow to import

    folder.write(replication, Path(out) / "paper", context)
