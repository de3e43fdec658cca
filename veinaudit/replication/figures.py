"""Figures 1 to 3 of the paper, at a journal's column widths. FIGURES, at the end, names their files."""

from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from veinaudit.config.points import EER
from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import ALL, CROSS, OVERALL
from veinaudit.evaluation.prose.wording import percent, select
from veinaudit.report.canvas import COLOURS, KIND_COLOURS, legend, panels
from veinaudit.report.escaping import short
from veinaudit.report.figures.cohort import draw_head_counts
from veinaudit.report.figures.distributions import draw_histograms, threshold_at
from veinaudit.report.figures.facets import largest_groups, shown_methods


class Outcomes(NamedTuple):
    """What can become of one kind of pair, in the paper's words."""

    right: str
    wrong: str
    error_rate: str  # the column that holds the share that is wrong


OUTCOMES = {
    "genuine": Outcomes("true genuine (TG)", "false impostor (FI): FIR, or FNMR", "fnmr"),
    "impostor": Outcomes("true impostor (TI)", "false genuine (FG): FGR, or FMR", "fmr"),
}
PAGE_WIDTH = 6.85  # inches: 174 mm
SHADING_STEPS = 600  # so many that the shading starts at the threshold, and not at a bin's edge
FREQUENCY_RANGE = (0, 1.12)  # each histogram's peak is 1, and its name stands above
LEGEND_ROOM = 1.35  # the axis's height over the tallest bar's
BOX_COLUMNS = 2
BOX_OFFSETS = {"genuine": -0.19, "impostor": 0.19}  # from the middle of their group's row


def outcomes(audit: Audit) -> Figure:
    """The four outcomes, for the method whose distributions overlap most, where they are easiest to see."""
    method = audit.tables["performance"].set_index("method").eer.idxmax()
    at_eer = select(audit.tables["operating_points"], method=method, operating_point=EER).iloc[-1]
    figure, [ax] = panels(1, columns=1, height=2.2, width=5.1, left=0.45, top=0.75)
    light_patches = draw_histograms(ax, audit, method)
    handles = []
    labels = []
    for kind, outcome in OUTCOMES.items():
        bars = select(audit.tables["score_histogram"], method=method, kind=kind)
        _shade_errors(ax, bars, kind, at_eer.threshold)
        error_rate = at_eer[outcome.error_rate]
        handles += [light_patches[kind], Patch(color=KIND_COLOURS[kind], linewidth=0)]
        labels += [f"{outcome.right}, {percent(1 - error_rate)}", f"{outcome.wrong}, {percent(error_rate)}"]
    ax.axvline(at_eer.threshold, color="black", linestyle="--", linewidth=1)
    ax.text(at_eer.threshold, 1.15, "threshold τ at the EER", ha="center")
    ax.set(xlabel=f"score s ({short(method)})", ylabel="frequency, scaled to its peak", ylim=FREQUENCY_RANGE)
    ax.yaxis.set_label_coords(-0.03, 0.5)
    figure.legend(handles, labels, loc="upper center", ncols=2, columnspacing=1, handlelength=1.2, fontsize=7)
    return figure


def _shade_errors(ax: Axes, bars: pd.DataFrame, kind: str, threshold: float) -> None:
    """Darken the part of a histogram that is on the wrong side of the threshold, and name its peak."""
    centres = bars.score.to_numpy()
    scores = np.linspace(bars.score.min(), bars.score.max(), SHADING_STEPS)
    nearest_bar = np.abs(scores[:, None] - centres).argmin(axis=1)
    heights = bars.share.to_numpy()[nearest_bar] / bars.share.max()
    higher_is_alike = centres[-1] > centres[0]  # the bars of distances run downwards
    errs_below = higher_is_alike == (kind == "genuine")
    is_error = scores <= threshold if errs_below else scores >= threshold
    ax.fill_between(scores, heights, where=is_error, color=KIND_COLOURS[kind], linewidth=0)
    ax.text(scores[heights.argmax()], 1.02, f"{kind[0]}(s)", ha="center", style="italic")


def people(audit: Audit) -> Figure:
    """Who is in the data, by age, region and gender."""
    figure, axes = panels(3, columns=3, height=1.6, width=PAGE_WIDTH, left=0.6, column_gap=0.95)
    for ax, letter, attribute in zip(axes, "abc", ("age", "region", "gender"), strict=True):
        ax.set_title(f"({letter}) {attribute}")
        groups = select(audit.tables["cohort"], attribute=attribute)
        if attribute == "age":
            _draw_ages(ax, audit.tables["ages"])
        elif not groups.empty:
            draw_head_counts(ax, groups)
        if not ax.has_data():
            ax.text(0, 0.5, "withheld" if attribute in audit.people else "not given", transform=ax.transAxes)
            ax.set_axis_off()
    return figure


def _draw_ages(ax: Axes, ages: pd.DataFrame) -> None:
    """A bar for each span of decades, stacked by gender."""
    if ages.empty:
        return
    years = ages.groupby("decade")["years"].first()
    counts = ages.pivot(index="decade", columns="gender", values="subjects").fillna(0).div(years / 10, axis=0)
    stacked = np.zeros(len(counts))
    for place, gender in enumerate(counts):
        colour = COLOURS[(place + 2) % len(COLOURS)]  # the other panels use the first two
        ax.bar(years.index + years / 2, counts[gender], width=years - 1, bottom=stacked, color=colour)
        stacked = stacked + counts[gender].to_numpy()
    ax.set(
        xlabel="age (outer bars hold all beyond)",
        ylabel="people a decade",
        ylim=(0, LEGEND_ROOM * stacked.max()),
    )
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.yaxis.set_label_coords(-0.24, 0.5)
    names = [short(gender, 16) for gender in counts]
    ax.legend(ax.containers, names, loc="upper right", borderaxespad=0, labelspacing=0.2)


def boxes(audit: Audit) -> Figure:
    """Box plots of each group's scores, with the paper's two thresholds."""
    methods = shown_methods(audit)
    attribute = _finest_attribute(audit)
    groups = largest_groups(audit, attribute) or [ALL]
    zfir = audit.settings.paper.zfir_point
    strict = audit.settings.paper.strict_point
    columns = min(len(methods), BOX_COLUMNS)
    height = 0.3 + 0.26 * len(groups)
    figure, axes = panels(
        len(methods), columns, height, width=PAGE_WIDTH, left=1.15, top=0.55, column_gap=0.3, row_gap=0.55
    )
    for place, (ax, method) in enumerate(zip(axes, methods, strict=True)):
        _draw_boxes(ax, select(audit.tables["score_summary"], method=method, attribute=attribute), groups)
        for point, line in {zfir: ":", strict: "--"}.items():
            ax.axvline(threshold_at(audit, method, point), color="black", linestyle=line, linewidth=0.9)
        _label_rows(ax, groups, named=place % BOX_COLUMNS == 0)
        ax.set_title(f"({ascii_lowercase[place]}) {short(method)}")
    for ax in axes[-BOX_COLUMNS:]:
        ax.set_xlabel("score (box: quartiles; line: 5% to 95%)")
    patches = [Patch(color=colour) for colour in KIND_COLOURS.values()]
    lines = [Line2D([], [], color="black", linestyle=line, linewidth=0.9) for line in (":", "--")]
    legend(figure, [*patches, *lines], [*KIND_COLOURS, f"~ZFIR ({zfir})", f"FGR1000 ({strict})"])
    return figure


def _finest_attribute(audit: Audit) -> str:
    for attribute in (f"age{CROSS}gender", "age", "gender"):
        if largest_groups(audit, attribute):
            return attribute
    return OVERALL


def _draw_boxes(ax: Axes, summary: pd.DataFrame, groups: list[str]) -> None:
    for kind, colour in KIND_COLOURS.items():
        scores = select(summary, kind=kind).set_index("group").reindex(groups)
        y = np.arange(len(groups)) + BOX_OFFSETS[kind]
        ax.hlines(y, scores.p05, scores.p95, color=colour, linewidth=0.9)
        widths = scores.q3 - scores.q1
        ax.barh(y, widths, height=0.3, left=scores.q1, color=colour, edgecolor=colour, zorder=2)
        ax.vlines(scores["median"], y - 0.15, y + 0.15, color="white", linewidth=0.9, zorder=3)


def _label_rows(ax: Axes, groups: list[str], named: bool) -> None:
    ax.use_sticky_edges = False  # or a box could touch the axis
    names = [short(group, 18) if named else "" for group in groups]
    ax.set_yticks(range(len(groups)), names)
    ax.set_ylim(len(groups) - 0.45, -0.55)
    ax.locator_params(axis="x", nbins=5)


FIGURES = {"figure1": outcomes, "figure2": people, "figure3": boxes}
