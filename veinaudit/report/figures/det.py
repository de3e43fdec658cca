"""DET curves by group: FNMR against FMR, both as normal deviates."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import ALL, OVERALL
from veinaudit.evaluation.prose.wording import percent
from veinaudit.report.canvas import COLOURS, LINES
from veinaudit.report.escaping import short
from veinaudit.report.figures.facets import facet_grid, largest_groups

FMR_RANGE = (1e-5, 0.7)
FNMR_RANGE = (2e-4, 0.9)
FMR_TICKS = (1e-4, 1e-2, 0.1, 0.5)
FNMR_TICKS = (1e-3, 1e-2, 0.1, 0.5)
FINITE_RATES = (1e-9, 1 - 1e-9)  # the deviates of 0 and 1 are infinite


def draw(audit: Audit) -> Figure:
    curves = audit.tables["curves"]
    by_group = curves[curves.attribute != OVERALL]
    figure, facets = facet_grid(
        audit,
        curves if by_group.empty else by_group,
        height=1.45,
        xlabel="wrongly accepted (FMR)",
        ylabel="wrongly rejected (FNMR)",
        row_gap=0.55,
    )
    for facet in facets:
        groups = largest_groups(audit, facet.attribute) or [ALL]
        _draw_curves(facet.ax, facet.rows, groups)
        if facet.names_groups:
            names = [short(group, 22) for group in groups]
            facet.ax.legend(
                facet.ax.lines, names, loc="upper right", fontsize=6.5, labelspacing=0.2, borderaxespad=0
            )
    return figure


def _draw_curves(ax: Axes, curves: pd.DataFrame, groups: list[str]) -> None:
    rates = curves[["fmr", "fnmr"]].to_numpy()
    deviates = ndtri(rates.clip(*FINITE_RATES))
    group_of_row = curves.group.to_numpy()
    for group, colour, line in zip(groups, COLOURS, LINES, strict=False):
        x, y = deviates[group_of_row == group].T
        ax.plot(x, y, color=colour, linestyle=line)
    ax.set_xticks(ndtri(FMR_TICKS), map(percent, FMR_TICKS))
    ax.set_yticks(ndtri(FNMR_TICKS), map(percent, FNMR_TICKS))
    ax.set(xlim=ndtri(FMR_RANGE), ylim=ndtri(FNMR_RANGE))
    ax.grid()
