"""The smallest tolerance at which all three fairness criteria hold, against the threshold."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.audit import Audit
from veinaudit.report.canvas import COLOURS, legend
from veinaudit.report.figures.facets import facet_grid


class Basis(NamedTuple):
    """The observed tolerance, or one of its controls."""

    prefix: str  # of its columns in the sweep
    line: Literal["-", "--", ":"]
    linewidth: float


OBSERVED = Basis("", "-", 1.6)
CONTROLS = {
    "equal base rates": Basis("equal_base_rate_", "--", 0.9),
    "shuffled labels": Basis("shuffled_", ":", 1.1),
}
SCALE_COLOURS = {"relative": COLOURS[1], "absolute": COLOURS[0]}
SCALE_LABELS = ["as a ratio", "as a difference"]
LIMIT_STYLE: dict[str, Any] = {"linewidth": 3, "alpha": 0.25}
EXCEPTIONS = ["trivial matcher", "no false matches"]  # where the criteria need not conflict
EXCEPTION_COLOUR = "#e8e8e8"

TOLERANCE_RANGE = (1e-4, 100)  # a tolerance beyond it is drawn at its end
LOG_TICKS = {-4: "≤ 0.01%", -2: "1%", 0: "100%", 2: "≥ 100×"}
LOG_AXIS_RANGE = (-4.1, 2.1)
BELOW_AXIS = -5
ABOVE_AXIS = 3
THRESHOLD_MARGIN = 0.25  # shown on each side of the working thresholds, as a share of their range


def draw(audit: Audit) -> Figure | None:
    if "sweep" not in audit.tables:
        return None
    sweep = audit.tables["sweep"]
    limits = audit.tables["impossibility"].iloc[0]  # every row has the same
    figure, facets = facet_grid(
        audit, sweep, height=1.3, xlabel="threshold", ylabel="smallest tolerance", top=0.6, row_gap=0.55
    )
    for facet in facets:
        _draw_tolerances(facet.ax, facet.rows)
        _draw_limits(facet.ax, limits)
        _mark_thresholds(facet.ax, facet.rows, audit.settings.main_point)
    scales = [Line2D([], [], color=colour) for colour in SCALE_COLOURS.values()]
    controls = [Line2D([], [], color="#555555", linestyle=basis.line) for basis in CONTROLS.values()]
    exception = Patch(color=EXCEPTION_COLOUR)
    limit = Line2D([], [], color="#555555", **LIMIT_STYLE)
    legend(figure, [*scales, *controls, limit, exception], [*SCALE_LABELS, *CONTROLS, "limit", "exception"])
    return figure


def _draw_tolerances(ax: Axes, sweep: pd.DataFrame) -> None:
    thresholds = sweep.threshold.to_numpy()
    for scale, colour in SCALE_COLOURS.items():
        for basis in (OBSERVED, *CONTROLS.values()):
            tolerances = sweep[basis.prefix + scale].to_numpy()
            y = np.log10(tolerances.clip(*TOLERANCE_RANGE))
            ax.plot(thresholds, y, basis.line, color=colour, linewidth=basis.linewidth)
    ax.set_yticks(list(LOG_TICKS), LOG_TICKS.values())
    ax.set_ylim(*LOG_AXIS_RANGE)
    ax.locator_params(axis="x", nbins=3)
    ax.grid(axis="y")


def _draw_limits(ax: Axes, limits: pd.Series) -> None:
    for scale, colour in SCALE_COLOURS.items():
        limit = np.clip(limits[f"limit_{scale}"], *TOLERANCE_RANGE)
        ax.axhline(np.log10(limit), color=colour, **LIMIT_STYLE)


def _mark_thresholds(ax: Axes, sweep: pd.DataFrame, point: OperatingPoint) -> None:
    """Grey out the exceptions, draw the operating point, and zoom in on the working thresholds."""
    thresholds = sweep.threshold.to_numpy()
    is_exception = sweep.exception.isin(EXCEPTIONS).to_numpy()
    grey_top = np.where(is_exception, ABOVE_AXIS, BELOW_AXIS)
    ax.fill_between(thresholds, BELOW_AXIS, grey_top, step="mid", color=EXCEPTION_COLOUR, linewidth=0)
    for threshold in thresholds[sweep.operating_point == str(point)]:
        ax.axvline(threshold, color="black", linewidth=0.7)

    working = thresholds[~is_exception]
    if len(working) < 2:
        return
    margin = THRESHOLD_MARGIN * np.ptp(working)
    if margin:
        left = max(thresholds.min(), working.min() - margin)
        right = min(thresholds.max(), working.max() + margin)
        ax.set_xlim(left, right)
