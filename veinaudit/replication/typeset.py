"""The paper's tables as CSV, Markdown and LaTeX, its figures, and its claims."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.prose.wording import number, percent
from veinaudit.outcomes import SYNTHETIC, texts
from veinaudit.replication import figures as paper_figures
from veinaudit.report import canvas
from veinaudit.report.output import Context, latex, markdown, write_table

OTHER_DATA = "This is the analysis of Valdivia et al. on other data, not their numbers."
OTHER_SETTINGS = "The paper's data set, but not its toolkit's settings, which could not be obtained."
DOCUMENT = r"""%% %s
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs}
\begin{document}
%s
\end{document}
"""

Cell = tuple[str, ...]  # its lines


@dataclass(frozen=True)
class Table:
    caption: str
    keys: int  # how many columns at the left hold text
    rows: list[list[Cell]]  # the header first

    def markdown(self, note: str) -> str:
        def text(cell: Cell) -> str:
            return ", ".join(map(markdown, filter(None, cell))).replace(", (", " (")

        lines = ["| " + " | ".join(map(text, row)) + " |" for row in self.rows]
        lines.insert(1, "|" + "---|" * self.keys + "--:|" * (len(self.rows[0]) - self.keys))
        return "\n".join([markdown(self.caption), "", *lines, "", markdown(note), ""])

    def latex(self, note: str, name: str) -> str:
        def lines(row: list[Cell]) -> str:
            depth = range(max(map(len, row)))
            return "\n".join(
                " & ".join(latex(c[i]) if i < len(c) else "" for c in row) + r" \\" for i in depth
            )

        body = "\n\\addlinespace[2pt]\n".join(map(lines, self.rows[1:]))
        return "\n".join(
            [
                r"% Needs \usepackage{booktabs}",
                r"\begin{table}[htbp]\centering",
                rf"\caption{{{latex(self.caption)} {latex(note)}}}\label{{tab:{name}}}",
                r"\smallskip\scriptsize\setlength{\tabcolsep}{4pt}",
                rf"\begin{{tabular}}{{{'l' * self.keys}{'r' * (len(self.rows[0]) - self.keys)}}}",
                *(r"\toprule", lines(self.rows[0]), r"\midrule", body, r"\bottomrule"),
                "\\end{tabular}\n\\end{table}\n",
            ]
        )


def _limits(low: float, high: float) -> str:
    return (
        ""
        if pd.isna(low)
        else f"({number(100 * low, 2)} to {number(100 * high, 2)})".replace("infinity", "inf.")
    )


def _error_rates(table: pd.DataFrame, zfir: OperatingPoint) -> Table:
    headers = {
        "eer": ("EER", ""),
        "fnmr_at_fmr_0.01": ("FGR100", "FNMR at FMR 1%"),
        "fnmr_at_fmr_0.001": ("FGR1000", "FNMR at FMR 0.1%"),
        "fnmr_at_fmr_0": ("ZFGR", "FNMR at FMR 0"),
        "fmr_at_" + zfir.suffix: ("\N{TILDE OPERATOR}ZFIR", f"FMR at {zfir}"),
    }
    headers = {name: header for name, header in headers.items() if name in table}
    rows = [
        [
            (row["method"],),
            *((percent(row[name]), _limits(row[f"{name}_low"], row[f"{name}_high"])) for name in headers),
        ]
        for row in table.to_dict("records")
    ]
    caption = (
        "Error rates, with 95% intervals by person. The paper's FGR is FMR, and its FIR is FNMR. An interval "
        "is for the rate at the fitted threshold, and leaves out the error of fitting it."
    )
    return Table(caption, 1, [[("Method",), *headers.values()], *rows])


def _gaps(table: pd.DataFrame, where: str, audit: Audit) -> Table:
    headers = {
        "fmr": ("Equalised odds", "FGR (FMR)"),
        "fnmr": ("Equalised odds", "FIR (FNMR)"),
        "acceptance": ("Statistical parity", "share accepted"),
        "ppv": ("Predictive parity", "PPV"),
    }
    rows: list[list[Cell]] = [[("Method",), ("Attribute",), *headers.values()]]
    for (method, attribute), part in table.groupby(["method", "attribute"], sort=False):
        cells: list[Cell] = [(method,), (attribute,)]
        for row in part.set_index("metric").loc[list(headers)].itertuples():
            value = "one rate is 0" if row.gap == float("inf") else percent(row.gap)
            higher = f"{canvas.short(row.highest, 14)}: " if row.gap > 0 else ""
            cells.append(
                (higher + value + " †" * (row.gap_verdict == "disparate"), _limits(row.gap_low, row.gap_high))
            )
        rows.append(cells)
    settings = audit.settings
    caption = (
        f"Gaps in the fairness criteria at {where}. Each cell names the group with the higher value, and "
        f"gives the gap as a percentage of the {settings.paper.gap_relative_to} value, with its 95% interval "
        "by person; a limit below 0 means that the order may be reversed. † marks a ratio whose interval "
        f"lies outside {number(settings.band[0])} to {number(settings.band[1])}, before correction for the "
        "number of cells. Gaps in acceptance and PPV include the effect of head count."
    )
    return Table(caption if len(table) else f"No two groups could be compared at {where}.", 2, rows)


def _moments(table: pd.DataFrame) -> Table:
    rows: list[list[Cell]] = [
        [
            ("Method",),
            ("Scores",),
            ("Group",),
            ("Versus",),
            ("Mean (SD)",),
            ("Versus mean (SD)",),
            ("Separation",),
        ]
    ]
    for row in table.itertuples():
        first, second = (
            f"{number(m, 4)} ({number(sd)})"
            for m, sd in ((row.mean, row.sd), (row.versus_mean, row.versus_sd))
        )
        rows.append(
            [
                (text,)
                for text in (
                    row.method,
                    row.kind,
                    row.group,
                    row.versus,
                    first,
                    second,
                    number(row.separation, 2),
                )
            ]
        )
    caption = (
        "Groups compared by the mean and standard deviation of their scores, the approach that the paper "
        "argues against. Separation is the difference of the means over the root of the summed variances; "
        "the earlier study's own statistic may differ. Errors happen in the tails, so a small separation "
        "can go with a large gap in error rates."
    )
    return Table(caption, 4, rows)


def write(audit: Audit, out: Path, context: Context) -> None:
    tables, readings = audit.tables, audit.settings.paper
    status = f"{SYNTHETIC} " * context.synthetic + (OTHER_SETTINGS if context.plusvein else OTHER_DATA)
    note = f"{context.description} {status}"
    failed = tables["table1"]["failed_images"].max()
    # A table is pasted into a paper on its own, so it carries the cautions.
    cautions = (
        [f"Images that failed, and are in no rate: up to {failed}."] if pd.notna(failed) and failed else []
    )
    cautions += texts([*audit.notes, *context.notes])
    table_note = " ".join([note, *cautions])
    about = {
        "dataset": context.dataset,
        "protocol": context.protocol,
        "pipeline": context.pipeline,
        "note": " ".join([status, *cautions]),
    }
    typeset = {
        "table1": _error_rates(tables["table1"], readings.zfir_point),
        "table2": _gaps(tables["table2"], f"FGR1000 ({readings.strict_point})", audit),
        "table3": _gaps(tables["table3"], f"\N{TILDE OPERATOR}ZFIR ({readings.zfir_point})", audit),
        "score_moments": _moments(tables["score_moments"]),
    }
    for name in (*typeset, "claims"):
        write_table(tables[name].assign(**about), out / f"{name}.csv", context.synthetic)
    for name, table in typeset.items():
        (out / f"{name}.md").write_text(table.markdown(table_note), encoding="utf-8")
        (out / f"{name}.tex").write_text(table.latex(table_note, name), encoding="utf-8")
    inputs = "\n".join(rf"\input{{{name}}}" for name in typeset)
    (out / "tables.tex").write_text(DOCUMENT % (status, inputs), encoding="utf-8")
    with canvas.style():
        for i, draw in enumerate((paper_figures.outcomes, paper_figures.people, paper_figures.boxes), 1):
            canvas.save(draw(audit), out / f"figure{i}", ("pdf", "png"), note, 300)
