"""Ratios of error rates between groups, with their intervals: a row for each pair of groups."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.prose.wording import select
from veinaudit.report.canvas import COLOURS, MARKERS, legend, panels
from veinaudit.report.escaping import short
from veinaudit.report.figures.facets import shown_methods

TITLES = {"fmr": "Wrongly accepted (FMR)", "fnmr": "Wrongly rejected (FNMR)"}
PAIR_COLUMNS = ["attribute", "group", "versus"]
MAX_PAIRS = 24
RATIO_RANGE = (0.01, 100)  # a ratio beyond it is drawn at its end
LOG_TICKS = {-2: "≤ 0.01", -1: "0.1", 0: "1", 1: "10", 2: "≥ 100"}
LOG_AXIS_RANGE = (-2.1, 2.1)
METHODS_SPREAD = 0.75  # the share of a row's height over which its methods are spread


def draw(audit: Audit) -> Figure | None:
    methods = shown_methods(audit)
    ratios = select(audit.tables["differentials"], operating_point=audit.settings.main_point, method=methods)
    if ratios.empty:
        return None
    pairs = _shown_pairs(ratios)
    ratios = ratios.merge(pairs).dropna(subset="ratio")

    row_height = 0.2 + 0.06 * len(methods)
    height = max(0.9, len(pairs) * row_height)
    figure, axes = panels(2, columns=2, height=height, left=3.3, top=0.55)
    for ax, (metric, title) in zip(axes, TITLES.items(), strict=True):
        band = ax.axvspan(*np.log10(audit.settings.band), color="#dddddd", linewidth=0)
        ax.axvline(0, color="#777777", linewidth=0.6)
        for place, method in enumerate(methods):
            _draw_ratios(ax, select(ratios, metric=metric, method=method), place, len(methods))
        _draw_frame(ax, title, len(pairs))
    names = [
        f"{short(pair.attribute, 14)}: {short(pair.group, 18)} ÷ {short(pair.versus, 18)}"
        for pair in pairs.itertuples()
    ]
    axes[0].set_yticks(range(len(pairs)), names)

    marks = [
        Line2D([], [], color=COLOURS[place], marker=MARKERS[place], mfc="white", ms=4)
        for place in range(len(methods))
    ]
    alarm = Line2D([], [], color="#444444", marker="o", ms=4, linestyle="")
    labels = [short(method, 14) for method in methods]
    legend(figure, [*marks, alarm, band], [*labels, "filled: alarm", "band of equivalence"])
    return figure


def _shown_pairs(ratios: pd.DataFrame) -> pd.DataFrame:
    """The pairs of groups, each with its `row`. Of too many, those with alarms and then those known best."""
    ratios = ratios.assign(width=ratios.high / ratios.low)
    ranked = ratios.sort_values(["alarm", "width"], ascending=[False, True])
    first = ranked.drop_duplicates(PAIR_COLUMNS).head(MAX_PAIRS)
    pairs = first.sort_index()[PAIR_COLUMNS]
    return pairs.assign(row=range(len(pairs)))


def _draw_ratios(ax: Axes, ratios: pd.DataFrame, place: int, methods: int) -> None:
    """The marks of one method, which has this `place` among so many."""
    colour = COLOURS[place]
    y = ratios.row + METHODS_SPREAD * ((place + 0.5) / methods - 0.5)
    estimates = ratios[["ratio", "low", "high"]].to_numpy(float)
    value, low, high = np.log10(estimates.clip(*RATIO_RANGE)).T
    ax.hlines(y, low, high, color=colour, linewidth=1)
    faces = np.where(ratios.alarm, colour, "white")
    ax.scatter(
        value, y, s=16, marker=MARKERS[place], facecolors=faces, edgecolors=colour, zorder=3, clip_on=False
    )


def _draw_frame(ax: Axes, title: str, rows: int) -> None:
    between_rows = np.arange(1, rows) - 0.5
    ax.hlines(between_rows, min(LOG_TICKS), max(LOG_TICKS), color="#e4e4e4", linewidth=0.5)
    ax.set_xticks(list(LOG_TICKS), LOG_TICKS.values())
    ax.set(title=title, xlim=LOG_AXIS_RANGE, ylim=(rows - 0.5, -0.5), yticks=[])
    ax.set_xlabel("first group's rate ÷ second group's")
