"""FNMR by group, as the images of the lowest quality are discarded."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import CROSS, OVERALL
from veinaudit.evaluation.prose.wording import percent, select
from veinaudit.report.canvas import COLOURS, LINES
from veinaudit.report.escaping import short
from veinaudit.report.figures.facets import facet_grid, largest_groups

DISCARD_TICKS = (0, 0.1, 0.2, 0.3)
HEADROOM = 1.45  # above the highest rate, for the legend
EMPTY_TOP = 0.01  # of a panel without errors


def draw(audit: Audit) -> Figure | None:
    if "error_vs_discard" not in audit.tables:
        return None
    table = audit.tables["error_vs_discard"]
    by_group = table[(table.attribute != OVERALL) & ~table.attribute.str.contains(CROSS)]
    figure, facets = facet_grid(
        audit,
        select(table, attribute=OVERALL) if by_group.empty else by_group,
        height=1.3,
        xlabel="worst images discarded",
        ylabel="wrongly rejected (FNMR)",
        column_gap=0.5,
        row_gap=0.55,
    )
    for facet in facets:
        everybody = select(table, attribute=OVERALL, method=list(facet.rows.method))
        groups = [] if by_group.empty else largest_groups(audit, facet.attribute)
        _draw_curves(facet.ax, everybody, [select(facet.rows, group=group) for group in groups])
        if facet.names_groups:
            names = ["everybody", *(short(group, 22) for group in groups)]
            facet.ax.legend(
                facet.ax.lines, names, loc="upper right", fontsize=6.5, labelspacing=0.2, borderaxespad=0
            )
    return figure


def _draw_curves(ax: Axes, everybody: pd.DataFrame, groups: list[pd.DataFrame]) -> None:
    # Unclipped, so that a line without errors shows on the axis.
    ax.plot(everybody.discard, everybody.fnmr, color="#c4c4c4", linewidth=3.5, clip_on=False)
    for rows, colour, line in zip(groups, COLOURS, LINES, strict=False):
        ax.plot(rows.discard, rows.fnmr, color=colour, linestyle=line, clip_on=False, zorder=3)
    highest = pd.concat([everybody, *groups]).fnmr.max()
    top = min(1, HEADROOM * highest) if highest > 0 else EMPTY_TOP
    ax.set(xlim=(DISCARD_TICKS[0], DISCARD_TICKS[-1]), ylim=(0, top))
    ax.set_xticks(DISCARD_TICKS, map(percent, DISCARD_TICKS))
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda value, _: percent(value))
    ax.tick_params(labelleft=True)  # methods differ too much to share a scale
    ax.grid()
