"""The report's figures, a module each.

A new figure needs a `draw` function, an entry in FIGURES, and a caption in report.html.jinja.
"""

from collections.abc import Callable

from matplotlib.figure import Figure

from veinaudit.evaluation.audit import Audit
from veinaudit.report.figures import (
    cohort,
    det,
    distributions,
    error_vs_discard,
    fmr_heat_map,
    gaps,
    impossibility,
)

# By the name of the file. Each gives None where there is nothing to draw.
FIGURES: dict[str, Callable[[Audit], Figure | None]] = {
    "det": det.draw,
    "distributions": distributions.draw,
    "gaps": gaps.draw,
    "fmr_heat_map": fmr_heat_map.draw,
    "impossibility": impossibility.draw,
    "error_vs_discard": error_vs_discard.draw,
    "cohort": cohort.draw,
}
