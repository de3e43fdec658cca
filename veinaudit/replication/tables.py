"""The numbers in the paper's tables, from the audit's own."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings, PaperReadings
from veinaudit.config.points import OperatingPoint
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.cohort import ALL, UNKNOWN, USUAL
from veinaudit.evaluation.inference.intervals import Interval, allow_undefined
from veinaudit.evaluation.inference.verdicts import verdicts
from veinaudit.evaluation.pooling import pool_groups
from veinaudit.evaluation.prose.wording import select
from veinaudit.replication.published import CRITERIA, TERMS

DECADE = 10
MIN_BARS = 3  # with fewer, finer ages say more than the genders do
WITH_LIMITS = ("", "_low", "_high")  # how the columns of a value and of its limits end


def paper_tables(audit: Audit, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """From the audit's public `tables`, or from its full ones."""
    readings = audit.settings.paper
    return {
        "table1": _error_rates(tables["performance"], readings.zfir_point),
        "table2": _gaps(tables, audit.settings, readings.strict_point),
        "table3": _gaps(tables, audit.settings, readings.zfir_point),
        "score_moments": _score_moments(tables["score_summary"]),
    }


@allow_undefined
def relative_gap(ratio: Any, readings: PaperReadings) -> Any:
    """A ratio of larger over smaller, as their difference over one of the two."""
    if readings.gap_relative_to == "smaller":
        return ratio - 1
    return 1 - 1 / ratio


def _error_rates(performance: pd.DataFrame, zfir: OperatingPoint) -> pd.DataFrame:
    columns = ["method", "genuine", "impostor", "failed_images"]
    for rate in ("eer", "fnmr_at_fmr_0.01", "fnmr_at_fmr_0.001", "fnmr_at_fmr_0", f"fmr_at_{zfir.suffix}"):
        if rate in performance:
            columns += [rate + end for end in WITH_LIMITS]
    return performance[columns]


def _gaps(tables: dict[str, pd.DataFrame], settings: AuditSettings, point: OperatingPoint) -> pd.DataFrame:
    """The widest gap in each quantity, beside the verdict on its criterion."""
    keys = ["method", "operating_point", "attribute", "criterion"]
    if "gaps" not in tables:
        return pd.DataFrame(columns=[*keys, "metric", "gap"])
    gaps = select(tables["gaps"], operating_point=point, metric=list(TERMS), attribute=USUAL)
    gaps = gaps.assign(criterion=gaps.metric.map(CRITERIA), paper_term=gaps.metric.map(TERMS))
    table = gaps[[*keys, "metric", "paper_term"]]
    for end in WITH_LIMITS:
        table["gap" + end] = relative_gap(gaps["ratio" + end], settings.paper)
    ratios = Interval(gaps.ratio, gaps.ratio_low, gaps.ratio_high)
    table["gap_verdict"] = verdicts(ratios, settings.band)
    table = table.join(gaps.loc[:, "highest":"difference_high"]).join(gaps.mainly)
    criteria = select(tables["criteria"], basis="observed")
    table = table.merge(criteria[[*keys, "by_difference", "by_ratio", "verdict"]], on=keys)
    levelled = select(tables["criteria"], basis="equal_base_rate")[[*keys, "verdict"]]
    return table.merge(levelled.rename(columns={"verdict": "equal_base_rate_verdict"}), on=keys)


def _score_moments(summary: pd.DataFrame) -> pd.DataFrame:
    """Groups compared by the mean and deviation of their scores, which the paper argues against."""
    keys = ["method", "attribute", "kind"]
    moments = ["mean", "sd", "versus_mean", "versus_sd"]
    known = select(summary, attribute=USUAL).dropna()
    rows = []
    for key, groups in known.groupby(keys, sort=False):
        for first, second in combinations(groups.itertuples(), 2):
            rows.append((*key, first.group, second.group, first.mean, first.sd, second.mean, second.sd))
    table = pd.DataFrame(rows, columns=[*keys, "group", "versus", *moments])
    table[moments] = table[moments].astype(float)  # even if there are no rows
    distance = (table["mean"] - table.versus_mean).abs()
    table["separation"] = distance / np.hypot(table.sd, table.versus_sd)
    return table


def ages_table(audit: Audit) -> pd.DataFrame:
    """Head counts by age and gender, for Figure 2. A row spans `years` from its `decade`.

    The outer rows hold all beyond them. Decades are merged, and then the genders, until nobody stands out.
    """
    ages = audit.people.get("age", pd.Series()).dropna().astype(float).sort_values()
    if len(ages) >= 2 * MIN_PEOPLE:
        decades = (
            ages.clip(ages.iloc[MIN_PEOPLE - 1], ages.iloc[-MIN_PEOPLE]).floordiv(DECADE).astype(int) * DECADE
        )
        genders = audit.labels["gender"].astype(str) if "gender" in audit.labels else ALL
        for gender, fewest_bars in ((genders, MIN_BARS), (ALL, 2)):
            starts = np.arange(decades.min(), decades.max() + 1, DECADE)
            while len(starts) >= fewest_bars:
                bar = starts.searchsorted(decades, "right") - 1
                years = np.diff(starts, append=decades.max() + DECADE)
                cells = pd.DataFrame(
                    {"decade": starts[bar], "years": years[bar], "gender": gender}, ages.index
                )
                if _can_be_published(cells, audit):
                    return cells.value_counts().sort_index().reset_index(name="subjects")
                sizes = np.bincount(bar, minlength=len(starts))
                starts = np.delete(starts, 1 + (sizes[:-1] + sizes[1:]).argmin())
    return pd.DataFrame(columns=["decade", "years", "gender", "subjects"])


def _can_be_published(cells: pd.DataFrame, audit: Audit) -> bool:
    published = audit.published
    names = (cells["decade"].astype(str) + cells["gender"]).reindex(audit.people.index, fill_value=UNKNOWN)
    by_sample = names.astype("category").iloc[published.person].set_axis(published.groups.index)
    return not pool_groups(by_sample, published)[1]
