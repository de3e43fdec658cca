"""The paper's tables as they are printed: headers, rounded cells and captions."""

from typing import Any

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.prose.wording import number, percent
from veinaudit.replication.typeset import Cell, Table
from veinaudit.report.escaping import short

NEAR_ZFIR = "\N{TILDE OPERATOR}ZFIR"
GAP_HEADERS = {
    "fmr": Cell("Equalised odds", "FGR (FMR)"),
    "fnmr": Cell("Equalised odds", "FIR (FNMR)"),
    "acceptance": Cell("Statistical parity", "share accepted"),
    "ppv": Cell("Predictive parity", "PPV"),
}


def printed_tables(replication: Audit) -> dict[str, Table]:
    """By the name of the table that holds their numbers."""
    tables = replication.tables
    settings = replication.settings
    readings = settings.paper
    return {
        "table1": _error_rates(tables["table1"], readings.zfir_point),
        "table2": _gaps(tables["table2"], f"FGR1000 ({readings.strict_point})", settings),
        "table3": _gaps(tables["table3"], f"{NEAR_ZFIR} ({readings.zfir_point})", settings),
        "score_moments": _score_moments(tables["score_moments"]),
    }


def _error_rates(table: pd.DataFrame, zfir: OperatingPoint) -> Table:
    headers = {
        "eer": Cell("EER", ""),
        "fnmr_at_fmr_0.01": Cell("FGR100", "FNMR at FMR 1%"),
        "fnmr_at_fmr_0.001": Cell("FGR1000", "FNMR at FMR 0.1%"),
        "fnmr_at_fmr_0": Cell("ZFGR", "FNMR at FMR 0"),
        f"fmr_at_{zfir.suffix}": Cell(NEAR_ZFIR, f"FMR at {zfir}"),
    }
    headers = {rate: cell for rate, cell in headers.items() if rate in table}
    rows = []
    for row in table.to_dict("records"):
        cells = [Cell(row["method"])]
        for rate in headers:
            limits = _limits(row[f"{rate}_low"], row[f"{rate}_high"])
            cells.append(Cell(percent(row[rate]), limits))
        rows.append(cells)
    caption = (
        "Error rates, with 95% intervals by person. The paper's FGR is FMR, and its FIR is FNMR. An interval "
        "is for the rate at the fitted threshold, and leaves out the error of fitting it."
    )
    return Table(caption, [Cell("Method"), *headers.values()], rows, text_columns=1)


def _gaps(table: pd.DataFrame, point_name: str, settings: AuditSettings) -> Table:
    header = [Cell("Method"), Cell("Attribute"), *GAP_HEADERS.values()]
    if table.empty:
        return Table(f"No two groups could be compared at {point_name}.", header, [], text_columns=2)
    rows = []
    for (method, attribute), gaps in table.groupby(["method", "attribute"], sort=False):
        in_order = gaps.set_index("metric").loc[list(GAP_HEADERS)]
        cells = map(_gap_cell, in_order.itertuples())
        rows.append([Cell(method), Cell(attribute), *cells])
    band_low, band_high = map(number, settings.band)
    caption = (
        f"Gaps in the fairness criteria at {point_name}. Each cell names the group with the higher value, "
        f"and gives the gap as a percentage of the {settings.paper.gap_relative_to} value, with its 95% "
        "interval by person; a limit below 0 means that the order may be reversed. † marks a ratio whose "
        f"interval lies outside {band_low} to {band_high}, before correction for the number of cells. "
        "Gaps in acceptance and PPV include the effect of head count."
    )
    return Table(caption, header, rows, text_columns=2)


def _gap_cell(row: Any) -> Cell:
    text = "one rate is 0" if row.gap == np.inf else percent(row.gap)
    if row.gap > 0:
        text = f"{short(row.highest, 14)}: {text}"
    if row.gap_verdict == "disparate":
        text += " †"
    return Cell(text, _limits(row.gap_low, row.gap_high))


def _score_moments(table: pd.DataFrame) -> Table:
    titles = ["Method", "Scores", "Group", "Versus", "Mean (SD)", "Versus mean (SD)", "Separation"]
    rows = []
    for row in table.itertuples():
        first = _mean_and_sd(row.mean, row.sd)
        second = _mean_and_sd(row.versus_mean, row.versus_sd)
        separation = number(row.separation, 2)
        texts = [row.method, row.kind, row.group, row.versus, first, second, separation]
        rows.append([Cell(text) for text in texts])
    caption = (
        "Groups compared by the mean and standard deviation of their scores, the approach that the paper "
        "argues against. Separation is the difference of the means over the root of the summed variances; "
        "the earlier study's own statistic may differ. Errors happen in the tails, so a small separation "
        "can go with a large gap in error rates."
    )
    return Table(caption, [Cell(title) for title in titles], rows, text_columns=4)


def _mean_and_sd(mean: float, sd: float) -> str:
    return f"{number(mean, 4)} ({number(sd)})"


def _limits(low: float, high: float) -> str:
    """In percent, but without the sign, to fit a narrow column."""
    if pd.isna(low):
        return ""
    limits = f"({number(100 * low, 2)} to {number(100 * high, 2)})"
    return limits.replace("infinity", "inf.")
