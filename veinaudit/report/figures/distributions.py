"""Histograms of each method's genuine and impostor scores."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.prose.wording import select
from veinaudit.report.canvas import KIND_COLOURS, legend, panels, width_for
from veinaudit.report.escaping import short
from veinaudit.report.figures.facets import shown_methods

HEIGHT_RANGE = (0, 1.08)  # each histogram's peak is 1


def draw(audit: Audit) -> Figure:
    methods = shown_methods(audit)
    point = audit.settings.main_point
    count = len(methods)
    figure, axes = panels(count, columns=count, height=1.5, width=width_for(count), left=0.4, top=0.55)
    for ax, method in zip(axes, methods, strict=True):
        patches = draw_histograms(ax, audit, method)
        threshold = threshold_at(audit, method, point)
        line = ax.axvline(threshold, color="black", linestyle="--", linewidth=1)
        ax.set(title=short(method, 20), xlabel="score")
    legend(figure, [*patches.values(), line], ["genuine pairs", "impostor pairs", f"threshold at {point}"])
    return figure


def draw_histograms(ax: Axes, audit: Audit, method: str) -> dict[str, Patch]:
    """Scale each kind of pair to its own peak, and return its patch for a legend."""
    patches = {}
    for kind, colour in KIND_COLOURS.items():
        bars = select(audit.tables["score_histogram"], method=method, kind=kind)
        heights = bars.share / bars.share.max()
        ax.fill_between(bars.score, heights, color=colour, alpha=0.5, step="mid", linewidth=0)
        patches[kind] = Patch(color=colour, alpha=0.5, linewidth=0)
    ax.set(yticks=[], ylim=HEIGHT_RANGE)
    ax.locator_params(axis="x", nbins=4)
    return patches


def threshold_at(audit: Audit, method: str, point: OperatingPoint) -> float:
    rows = select(audit.tables["operating_points"], method=method, operating_point=point)
    return rows.threshold.iloc[0]
