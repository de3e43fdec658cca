"""The report's figures. Each takes the audit, and gives None where there is nothing to draw."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.special import ndtri

from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import OVERALL
from veinaudit.evaluation.prose.wording import number, percent, select
from veinaudit.report.canvas import COLOURS, KINDS, LINES, MARKERS, legend, panels, short

# Figures show this many; the tables hold them all.
METHODS, ATTRIBUTES, GROUPS, COMPARISONS = 7, 6, 8, 24


def shown_methods(audit: Audit) -> list[str]:
    return list(audit.tables["performance"].method[:METHODS])


def largest_groups(audit: Audit, attribute: str) -> list[str]:
    rows = select(audit.tables["cohort"], attribute=attribute, has_rates=True)
    return list(rows.nlargest(GROUPS, "subjects").sort_index().group)


def _facets(
    audit: Audit, table: pd.DataFrame, height: float, labels: tuple[str, str], **layout: object
) -> tuple[Figure, Iterator[tuple[Axes, str, pd.DataFrame, bool]]]:
    """A panel for each attribute and method: axes, attribute, rows, and whether it is the first method."""
    methods, attributes = shown_methods(audit), list(table.attribute.unique()[:ATTRIBUTES])
    several = len(methods) > 1
    columns = len(methods) if several else 2 if len(attributes) == 4 else min(len(attributes), 3)
    count = len(methods) * len(attributes)
    size = {"width": 10 if columns > 1 else 5.5, **layout}
    figure, axes = panels(count, columns, height * (1.5 if columns < 4 else 1), **size)  # type: ignore[arg-type]
    parts = dict(list(table.groupby(["attribute", "method"])))

    def each() -> Iterator[tuple[Axes, str, pd.DataFrame, bool]]:
        for i, ax in enumerate(axes):
            attribute, method = attributes[i // len(methods)], methods[i % len(methods)]
            ax.set_title(f"{short(method, 12)}: " * several + short(attribute, 90 // max(columns, 2)))
            ax.set(xlabel=labels[0] * (i >= count - columns), ylabel=labels[1] * (i % columns == 0))
            if labels[1] and i % columns:
                ax.tick_params(labelleft=False)
            yield ax, attribute, parts.get((attribute, method), table[:0]), i % len(methods) == 0

    return figure, each()


def det(audit: Audit) -> Figure | None:
    curves = audit.tables["curves"]
    if (curves.attribute != OVERALL).any():
        curves = curves[curves.attribute != OVERALL]
    figure, facets = _facets(
        audit, curves, 1.45, ("wrongly accepted (FMR)", "wrongly rejected (FNMR)"), gaps=(0.25, 0.55)
    )
    ticks = [1e-4, 1e-2, 0.1, 0.5], [1e-3, 1e-2, 0.1, 0.5]
    for ax, attribute, rows, first in facets:
        groups, lines = largest_groups(audit, attribute) or ["all"], []
        rates, names = ndtri(rows[["fmr", "fnmr"]].to_numpy().clip(1e-9, 1 - 1e-9)), rows.group.to_numpy()
        for i, group in enumerate(groups):
            lines += ax.plot(*rates[names == group].T, color=COLOURS[i], linestyle=LINES[i])
        ax.set_xticks(ndtri(ticks[0]), map(percent, ticks[0]))
        ax.set_yticks(ndtri(ticks[1]), map(percent, ticks[1]))
        ax.set(xlim=ndtri([1e-5, 0.7]), ylim=ndtri([2e-4, 0.9]))
        ax.grid()
        if first:
            ax.legend(
                lines,
                [short(g, 22) for g in groups],
                loc="upper right",
                fontsize=6.5,
                labelspacing=0.2,
                borderaxespad=0,
            )
    return figure


def draw_histograms(ax: Axes, audit: Audit, method: str) -> list[Patch]:
    for kind, colour in KINDS.items():
        rows = select(audit.tables["score_histogram"], method=method, kind=kind)
        ax.fill_between(
            rows.score, rows.share / rows.share.max(), color=colour, alpha=0.5, step="mid", linewidth=0
        )
    ax.set(yticks=[], ylim=(0, 1.08))
    ax.locator_params(axis="x", nbins=4)
    return [Patch(color=colour, alpha=0.5, linewidth=0) for colour in KINDS.values()]


def threshold_at(audit: Audit, method: str, point: OperatingPoint) -> float:
    return select(audit.tables["operating_points"], method=method, operating_point=point).threshold.iloc[0]


def distributions(audit: Audit) -> Figure | None:
    methods, point = shown_methods(audit), audit.settings.main_point
    width = 10 if len(methods) > 1 else 5.5
    figure, axes = panels(len(methods), len(methods), 1.5, width=width, left=0.4, top=0.55)
    for ax, method in zip(axes, methods, strict=True):
        handles = draw_histograms(ax, audit, method)
        line = ax.axvline(threshold_at(audit, method, point), color="black", linestyle="--", linewidth=1)
        ax.set(title=short(method, 20), xlabel="score")
    legend(figure, [*handles, line], ["genuine pairs", "impostor pairs", f"threshold at {point}"])
    return figure


def gaps(audit: Audit) -> Figure | None:
    methods, keys = shown_methods(audit), ["attribute", "group", "versus"]
    table = select(audit.tables["differentials"], operating_point=audit.settings.main_point, method=methods)
    if table.empty:
        return None
    # Where there are too many, those with alarms and then those known best are drawn.
    ranked = table.assign(width=table.high / table.low).sort_values(
        ["alarm", "width"], ascending=[False, True]
    )
    pairs = ranked.drop_duplicates(keys).head(COMPARISONS).sort_index()[keys]
    table = table.merge(pairs.assign(row=range(len(pairs))))
    height = max(0.9, len(pairs) * (0.2 + 0.06 * len(methods)))
    figure, axes = panels(2, 2, height, left=3.3, top=0.55)
    titles = {"fmr": "Wrongly accepted (FMR)", "fnmr": "Wrongly rejected (FNMR)"}
    for ax, (metric, title) in zip(axes, titles.items(), strict=True):
        band = ax.axvspan(*np.log10(audit.settings.band), color="#dddddd", linewidth=0)
        ax.axvline(0, color="#777777", linewidth=0.6)
        for i, method in enumerate(methods):
            rows = select(table, metric=metric, method=method).dropna(subset="ratio")
            y = rows.row + 0.75 * ((i + 0.5) / len(methods) - 0.5)
            value, low, high = np.log10(rows[["ratio", "low", "high"]].to_numpy(float).clip(0.01, 100)).T
            ax.hlines(y, low, high, color=COLOURS[i], linewidth=1)
            faces = np.where(rows.alarm, COLOURS[i], "white")
            ax.scatter(
                value,
                y,
                16,
                marker=MARKERS[i],
                facecolors=faces,
                edgecolors=COLOURS[i],
                zorder=3,
                clip_on=False,
            )
        ax.hlines(np.arange(1, len(pairs)) - 0.5, -2, 2, color="#e4e4e4", linewidth=0.5)
        ax.set_xticks(range(-2, 3), ["≤ 0.01", "0.1", "1", "10", "≥ 100"])
        ax.set(title=title, xlim=(-2.1, 2.1), ylim=(len(pairs) - 0.5, -0.5), yticks=[])
        ax.set_xlabel("first group's rate ÷ second group's")
    names = [f"{short(a, 14)}: {short(g, 18)} ÷ {short(h, 18)}" for a, g, h in pairs.to_numpy()]
    axes[0].set_yticks(range(len(pairs)), names)
    marks = [
        Line2D([], [], color=COLOURS[i], marker=MARKERS[i], mfc="white", ms=4) for i in range(len(methods))
    ]
    alarm = Line2D([], [], color="#444444", marker="o", ms=4, linestyle="")
    legend(
        figure,
        [*marks, alarm, band],
        [*(short(m, 14) for m in methods), "filled: alarm", "band of equivalence"],
    )
    return figure


def heat_map(audit: Audit) -> Figure | None:
    if "group_pairs" not in audit.tables:
        return None
    table = select(audit.tables["group_pairs"], operating_point=audit.settings.main_point).dropna(
        subset="value"
    )
    if table.empty:
        return None
    several = len(shown_methods(audit)) > 1
    figure, facets = _facets(
        audit, table, 1.3, ("", ""), left=1.4, gaps=(0.15 if several else 1.4, 0.5), bottom=0.2
    )
    colours = colormaps["PuOr_r"].with_extremes(bad="white")
    everybody = select(
        audit.tables["groups"], operating_point=audit.settings.main_point, attribute=OVERALL, metric="fmr"
    )
    usual = dict(zip(everybody.method, everybody.value, strict=True))
    for ax, attribute, rows, first in facets:
        place = {group: i for i, group in enumerate(largest_groups(audit, attribute))}
        k, shades = len(place), np.full((len(place), len(place)), np.nan)
        for row in rows[rows.group.isin(place) & rows.versus.isin(place)].itertuples():
            g, h = place[row.group], place[row.versus]
            shade = np.log10(np.clip(row.value / usual[row.method], 0.1, 10)) if usual[row.method] else 0
            shades[g, h] = shades[h, g] = shade
            ink = "white" if abs(shade) > 0.6 else "black"
            for x, y in {(g, h), (h, g)}:
                ax.text(
                    x + 0.5,
                    y + 0.5,
                    number(100 * row.value, 2),
                    ha="center",
                    va="center",
                    color=ink,
                    size=7 if k < 6 else 5.5,
                )
        ax.pcolormesh(shades, cmap=colours, vmin=-1, vmax=1, edgecolors="white", linewidth=0.5)
        ax.set_xticks(np.arange(k) + 0.5, [chr(65 + i) for i in range(k)])
        ax.set_yticks(
            *(
                (np.arange(k) + 0.5, [f"{short(g, 18)} ({chr(65 + i)})" for g, i in place.items()])
                if first
                else ([],)
            )
        )
        ax.set(ylim=(k, 0), frame_on=False)
        ax.tick_params(length=0)
    return figure


def sweep(audit: Audit) -> Figure | None:
    if "sweep" not in audit.tables:
        return None
    figure, facets = _facets(
        audit, audit.tables["sweep"], 1.3, ("threshold", "smallest tolerance"), top=0.6, gaps=(0.25, 0.55)
    )
    scales = {"relative": COLOURS[1], "absolute": COLOURS[0]}
    bases = {"": ("-", 1.6), "equal_base_rate_": ("--", 0.9), "shuffled_": (":", 1.1)}
    for ax, _, rows, _ in facets:
        x = rows.threshold.to_numpy()
        for scale, colour in scales.items():
            for basis, (line, width) in bases.items():
                y = np.log10(rows[basis + scale].to_numpy().clip(1e-4, 100))
                ax.plot(x, y, line, color=colour, linewidth=width)
        exempt = rows.exception.isin(["trivial matcher", "no false matches"]).to_numpy()
        ax.fill_between(x, -5, np.where(exempt, 3, -5), step="mid", color="#e8e8e8", linewidth=0)
        for threshold in x[rows.operating_point == str(audit.settings.main_point)]:
            ax.axvline(threshold, color="black", linewidth=0.7)
        if len(working := x[~exempt]) > 1 and (reach := 0.25 * np.ptp(working)):
            ax.set_xlim(max(x.min(), working.min() - reach), min(x.max(), working.max() + reach))
        ax.set_yticks([-4, -2, 0, 2], ["≤ 0.01%", "1%", "100%", "≥ 100×"])
        ax.set_ylim(-4.1, 2.1)
        ax.locator_params(axis="x", nbins=3)
        ax.grid(axis="y")
    handles = [Line2D([], [], color=colour) for colour in scales.values()]
    handles += [Line2D([], [], color="#555555", linestyle=line) for line in ("--", ":")]
    names = ["relative", "absolute", "equal base rates", "shuffled labels", "exception"]
    legend(figure, [*handles, Patch(color="#e8e8e8")], names)
    return figure


def draw_head_counts(ax: Axes, rows: pd.DataFrame) -> None:
    rows = rows.nlargest(12, "subjects").sort_index()
    small = rows.under_10_percent.to_numpy()
    bars = ax.barh(
        range(len(rows)), rows.subjects.astype(int), 0.7, color=np.where(small, COLOURS[1], COLOURS[0])
    )
    ax.bar_label(
        bars,
        [f"{n:,}{' *' * bool(flag)}" for n, flag in zip(rows.subjects, small, strict=True)],
        size=7.5,
        padding=3,
    )
    ax.set_yticks(range(len(rows)), [short(group, 18) for group in rows.group])
    ax.set(xticks=[], xlim=(0, 1.3 * rows.subjects.max()), ylim=(max(len(rows), 3) - 0.5, -0.5))
    ax.spines["bottom"].set_visible(False)


def cohort(audit: Audit) -> Figure | None:
    table = audit.tables["cohort"]
    parts = list(table[table.attribute != OVERALL].groupby("attribute", sort=False))[:ATTRIBUTES]
    if not parts:
        return None
    height = 0.2 * min(12, max(3, *(len(rows) for _, rows in parts)))
    figure, axes = panels(
        len(parts), min(max(len(parts), 2), 4), height, left=1.2, gaps=(1.2, 0.4), bottom=0.05
    )
    for ax, (attribute, rows) in zip(axes, parts, strict=True):
        draw_head_counts(ax, rows)
        ax.set_title(short(attribute))
    return figure


FIGURES = {
    "det": det,
    "distributions": distributions,
    "gaps": gaps,
    "fmr_heat_map": heat_map,
    "impossibility": sweep,
    "cohort": cohort,
}
