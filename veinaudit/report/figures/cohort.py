"""Head counts: a panel for each attribute, with a bar for each group."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import OVERALL
from veinaudit.evaluation.prose.wording import select
from veinaudit.report.canvas import COLOURS, panels
from veinaudit.report.escaping import short
from veinaudit.report.figures.facets import MAX_ATTRIBUTES

MIN_BARS = 3  # a panel has room for this many, or its bars would be fat
MAX_BARS = 12
BAR_PITCH = 0.2  # inches
COLUMNS_RANGE = (2, 4)
LABEL_ROOM = 1.3  # the axis's length over the longest bar's


def draw(audit: Audit) -> Figure | None:
    cohort = audit.tables["cohort"]
    attributes = cohort.attribute[cohort.attribute != OVERALL].unique()[:MAX_ATTRIBUTES]
    parts = {attribute: select(cohort, attribute=attribute) for attribute in attributes}
    if not parts:
        return None
    most_groups = max(map(len, parts.values()))
    height = BAR_PITCH * np.clip(most_groups, MIN_BARS, MAX_BARS)
    columns = np.clip(len(parts), *COLUMNS_RANGE)
    figure, axes = panels(len(parts), columns, height, left=1.2, bottom=0.05, column_gap=1.2, row_gap=0.4)
    for ax, (attribute, groups) in zip(axes, parts.items(), strict=True):
        draw_head_counts(ax, groups)
        ax.set_title(short(attribute))
    return figure


def draw_head_counts(ax: Axes, groups: pd.DataFrame) -> None:
    """One attribute's rows of the cohort table. A small group gets a star and a colour of its own."""
    groups = groups.nlargest(MAX_BARS, "subjects").sort_index()
    places = range(len(groups))
    colours = np.where(groups.under_10_percent, COLOURS[1], COLOURS[0])
    bars = ax.barh(places, groups.subjects.astype(int), height=0.7, color=colours)
    counts = [
        f"{row.subjects:,} *" if row.under_10_percent else f"{row.subjects:,}" for row in groups.itertuples()
    ]
    ax.bar_label(bars, counts, size=7.5, padding=3)
    ax.set_yticks(places, [short(group, 18) for group in groups.group])
    ax.set_xticks([])
    ax.set_xlim(0, LABEL_ROOM * groups.subjects.max())
    ax.set_ylim(max(len(groups), MIN_BARS) - 0.5, -0.5)
    ax.spines["bottom"].set_visible(False)
