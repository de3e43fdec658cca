"""Which methods, attributes and groups a figure shows, and a panel for each method and attribute."""

from itertools import product
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.prose.wording import select
from veinaudit.report.canvas import panels, width_for
from veinaudit.report.escaping import short

# Figures show this many; the tables hold them all.
MAX_METHODS = 7
MAX_ATTRIBUTES = 6
MAX_GROUPS = 8  # one for each colour

MAX_WIDE_COLUMNS = 3  # up to this many in a row, panels are wide, and are drawn taller to match
WIDE_STRETCH = 1.5
TITLE_LETTERS = 90  # shared among the attributes' names in a row


class Facet(NamedTuple):
    ax: Axes
    attribute: str
    rows: pd.DataFrame  # of one method and attribute
    names_groups: bool  # only the first method's panel does


def shown_methods(audit: Audit) -> list[str]:
    return list(audit.tables["performance"].method[:MAX_METHODS])


def largest_groups(audit: Audit, attribute: str) -> list[str]:
    """Those that have rates, in the cohort's order."""
    groups = select(audit.tables["cohort"], attribute=attribute, has_rates=True)
    largest = groups.nlargest(MAX_GROUPS, "subjects")
    return list(largest.sort_index().group)


def facet_grid(
    audit: Audit, table: pd.DataFrame, height: float, xlabel: str = "", ylabel: str = "", **margins: float
) -> tuple[Figure, list[Facet]]:
    """A titled panel for each attribute and method in the table. `margins` are those of `panels`."""
    methods = shown_methods(audit)
    attributes = table.attribute.unique()[:MAX_ATTRIBUTES]
    count = len(methods) * len(attributes)
    columns = _columns(len(methods), len(attributes))
    if columns <= MAX_WIDE_COLUMNS:
        height *= WIDE_STRETCH
    figure, axes = panels(count, columns, height, width=width_for(columns), **margins)
    _label_outer_panels(axes, columns, xlabel, ylabel)

    parts = dict(list(table.groupby(["attribute", "method"])))
    facets = []
    for ax, (attribute, method) in zip(axes, product(attributes, methods), strict=True):
        title = short(attribute, TITLE_LETTERS // max(columns, 2))
        if len(methods) > 1:
            title = f"{short(method, 12)}: {title}"
        ax.set_title(title)
        rows = parts.get((attribute, method), table[:0])
        facets.append(Facet(ax, attribute, rows, names_groups=method == methods[0]))
    return figure, facets


def _columns(methods: int, attributes: int) -> int:
    if methods > 1:
        return methods
    if attributes == 4:
        return 2  # a square, not three and one
    return min(attributes, MAX_WIDE_COLUMNS)


def _label_outer_panels(axes: list[Axes], columns: int, xlabel: str, ylabel: str) -> None:
    for ax in axes[-columns:]:
        ax.set_xlabel(xlabel)
    for place, ax in enumerate(axes):
        if place % columns == 0:
            ax.set_ylabel(ylabel)
        elif ylabel:
            ax.tick_params(labelleft=False)
