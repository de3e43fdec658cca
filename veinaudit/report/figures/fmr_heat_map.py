"""Who is mistaken for whom: FMR for every pair of groups, shaded by its ratio to the overall FMR."""

from string import ascii_uppercase

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import OVERALL
from veinaudit.evaluation.prose.wording import number, select
from veinaudit.report.escaping import short
from veinaudit.report.figures.facets import Facet, facet_grid, largest_groups, shown_methods

SHADED_RATIOS = (0.1, 10)  # the ends of the colour scale
DARK_SHADE = 0.6  # beyond this log10 ratio, black text is hard to read
MAX_ROOMY_GROUPS = 5  # more need smaller text


def draw(audit: Audit) -> Figure | None:
    if "group_pairs" not in audit.tables:
        return None
    point = audit.settings.main_point
    pairs = select(audit.tables["group_pairs"], operating_point=point).dropna(subset="value")
    if pairs.empty:
        return None
    overall = select(audit.tables["groups"], operating_point=point, attribute=OVERALL, metric="fmr")
    overall_fmr = dict(zip(overall.method, overall.value, strict=True))
    # With one method, every panel needs room for its groups' names.
    column_gap = 0.15 if len(shown_methods(audit)) > 1 else 1.4
    figure, facets = facet_grid(
        audit, pairs, height=1.3, left=1.4, bottom=0.2, column_gap=column_gap, row_gap=0.5
    )
    for facet in facets:
        groups = largest_groups(audit, facet.attribute)
        _draw_cells(facet.ax, facet.rows, groups, overall_fmr)
        _label_groups(facet, groups)
    return figure


def _draw_cells(ax: Axes, pairs: pd.DataFrame, groups: list[str], overall_fmr: dict[str, float]) -> None:
    shades = np.full((len(groups), len(groups)), np.nan)
    size = 7 if len(groups) <= MAX_ROOMY_GROUPS else 5.5
    for pair in select(pairs, group=groups, versus=groups).itertuples():
        first = groups.index(pair.group)
        second = groups.index(pair.versus)
        shade = _shade(pair.value, overall_fmr[pair.method])
        ink = "white" if abs(shade) > DARK_SHADE else "black"
        text = number(100 * pair.value, 2)
        for x, y in {(first, second), (second, first)}:  # one cell on the diagonal, else two
            shades[y, x] = shade
            ax.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=ink, size=size)
    colours = colormaps["PuOr_r"].with_extremes(bad="white")
    lowest, highest = np.log10(SHADED_RATIOS)
    ax.pcolormesh(shades, cmap=colours, vmin=lowest, vmax=highest, edgecolors="white", linewidth=0.5)


def _shade(fmr: float, overall_fmr: float) -> float:
    if overall_fmr == 0:
        return 0
    return np.log10(np.clip(fmr / overall_fmr, *SHADED_RATIOS))


def _label_groups(facet: Facet, groups: list[str]) -> None:
    """Columns are too narrow for names, so they get letters that the rows explain."""
    ax = facet.ax
    centres = np.arange(len(groups)) + 0.5
    letters = list(ascii_uppercase[: len(groups)])
    ax.set_xticks(centres, letters)
    if facet.names_groups:
        names = [f"{short(group, 18)} ({letter})" for group, letter in zip(groups, letters, strict=True)]
        ax.set_yticks(centres, names)
    else:
        ax.set_yticks([])
    ax.set(ylim=(len(groups), 0), frame_on=False)
    ax.tick_params(length=0)
