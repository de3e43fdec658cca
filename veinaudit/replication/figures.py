"""Figures 1 to 3 of the paper, at a journal's column widths."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import CROSS, OVERALL
from veinaudit.evaluation.prose.wording import percent, select
from veinaudit.report.canvas import COLOURS, KINDS, legend, panels, short
from veinaudit.report.figures import (
    draw_head_counts,
    draw_histograms,
    largest_groups,
    shown_methods,
    threshold_at,
)

PAGE = 6.85  # inches: 174 mm


def outcomes(audit: Audit) -> Figure:
    """The four outcomes, for the method whose distributions overlap most, where they are easiest to see."""
    method = audit.tables["performance"].set_index("method").eer.idxmax()
    point = select(audit.tables["operating_points"], method=method, operating_point="eer").iloc[-1]
    figure, [ax] = panels(1, 1, 2.2, width=5.1, left=0.45, top=0.75)
    handles, labels = [], []
    for light, (kind, error, right, wrong) in zip(
        draw_histograms(ax, audit, method),
        [
            ("genuine", point.fnmr, "true genuine (TG)", "false impostor (FI): FIR, or FNMR"),
            ("impostor", point.fmr, "true impostor (TI)", "false genuine (FG): FGR, or FMR"),
        ],
        strict=True,
    ):
        rows = select(audit.tables["score_histogram"], method=method, kind=kind)
        # Draw finely, so that the shading starts at the threshold and not at a bin's edge.
        x = np.linspace(rows.score.min(), rows.score.max(), 600)
        y = (
            rows.share.to_numpy()[np.abs(x[:, None] - rows.score.to_numpy()).argmin(axis=1)]
            / rows.share.max()
        )
        side = 1 if (rows.score.iloc[-1] > rows.score.iloc[0]) == (kind == "genuine") else -1
        ax.fill_between(x, y, where=side * (x - point.threshold) <= 0, color=KINDS[kind], linewidth=0)
        ax.text(x[y.argmax()], 1.02, f"{kind[0]}(s)", ha="center", style="italic")
        handles += [light, Patch(color=KINDS[kind], linewidth=0)]
        labels += [f"{right}, {percent(1 - error)}", f"{wrong}, {percent(error)}"]
    ax.axvline(point.threshold, color="black", linestyle="--", linewidth=1)
    ax.text(point.threshold, 1.15, "threshold τ at the EER", ha="center")
    ax.set(xlabel=f"score s ({short(method)})", ylabel="frequency, scaled to its peak", ylim=(0, 1.12))
    ax.yaxis.set_label_coords(-0.03, 0.5)
    figure.legend(handles, labels, loc="upper center", ncols=2, columnspacing=1, handlelength=1.2, fontsize=7)
    return figure


def people(audit: Audit) -> Figure:
    figure, axes = panels(3, 3, 1.6, width=PAGE, left=0.6, gaps=(0.95, 0))
    ages = audit.tables["ages"].pivot(index="decade", columns="gender", values="subjects").fillna(0)
    below = np.zeros(len(ages))
    for i, gender in enumerate(ages):
        axes[0].bar(
            ages.index + 5,
            ages[gender],
            9,
            below,
            color=COLOURS[(i + 2) % len(COLOURS)],
            label=short(gender, 12),
        )
        below = below + ages[gender].to_numpy()
    if len(ages):
        axes[0].set(xlabel="age in years", ylabel="people", ylim=(0, 1.35 * below.max()))
        axes[0].yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes[0].yaxis.set_label_coords(-0.24, 0.5)
        axes[0].legend(
            axes[0].containers,
            [short(g, 12) for g in ages],
            loc="upper right",
            borderaxespad=0,
            labelspacing=0.2,
        )
    for ax, letter, attribute in zip(axes, "abc", ("age", "region", "gender"), strict=True):
        rows = select(audit.tables["cohort"], attribute=attribute)
        ax.set_title(f"({letter}) {attribute}")
        if rows.empty:
            ax.text(0, 0.5, "not given", transform=ax.transAxes)
            ax.set_axis_off()
        elif attribute != "age":
            draw_head_counts(ax, rows)
    return figure


def boxes(audit: Audit) -> Figure:
    summary, methods, readings = audit.tables["score_summary"], shown_methods(audit), audit.settings.paper
    attribute = next(
        a for a in (f"age{CROSS}gender", "age", "gender", OVERALL) if a == OVERALL or largest_groups(audit, a)
    )
    groups = largest_groups(audit, attribute) or ["all"]
    figure, axes = panels(
        len(methods),
        min(len(methods), 2),
        0.3 + 0.26 * len(groups),
        width=PAGE,
        left=1.15,
        top=0.55,
        gaps=(0.3, 0.55),
    )
    points = {readings.zfir_point: ":", readings.strict_point: "--"}
    for i, (ax, method) in enumerate(zip(axes, methods, strict=True)):
        for offset, (kind, colour) in zip((-0.19, 0.19), KINDS.items(), strict=True):
            rows = (
                select(summary, method=method, attribute=attribute, kind=kind)
                .set_index("group")
                .reindex(groups)
            )
            y = np.arange(len(groups)) + offset
            ax.hlines(y, rows.p05, rows.p95, color=colour, linewidth=0.9)
            ax.barh(y, rows.q3 - rows.q1, 0.3, rows.q1, color=colour, edgecolor=colour, zorder=2)
            ax.vlines(rows["median"], y - 0.15, y + 0.15, color="white", linewidth=0.9, zorder=3)
        for point, line in points.items():
            ax.axvline(threshold_at(audit, method, point), color="black", linestyle=line, linewidth=0.9)
        ax.use_sticky_edges = False
        ax.set_yticks(range(len(groups)), [short(g, 18) * (i % 2 == 0) for g in groups])
        ax.set(title=f"({chr(97 + i)}) {short(method)}", ylim=(len(groups) - 0.45, -0.55))
        ax.set_xlabel("score (box: quartiles; line: 5% to 95%)" * (i >= len(methods) - 2))
        ax.locator_params(axis="x", nbins=5)
    handles = [
        *(Patch(color=c) for c in KINDS.values()),
        *(Line2D([], [], color="black", linestyle=s, linewidth=0.9) for s in (":", "--")),
    ]
    legend(figure, handles, [*KINDS, f"~ZFIR ({readings.zfir_point})", f"FGR1000 ({readings.strict_point})"])
    return figure
