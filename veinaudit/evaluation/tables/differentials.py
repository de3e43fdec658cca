"""Do two groups' error rates differ, and by how much? Ratios, tests, verdicts and the release gate."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from veinaudit.config.points import OperatingPoint
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import OVERALL, UNKNOWN
from veinaudit.evaluation.counting.grouped import Grouped
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, difference, ratio
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.significance import holm, interval_p, most_shuffles, permutation_p
from veinaudit.evaluation.inference.verdicts import (
    Band,
    gate_outcome,
    inside,
    outside,
    people_needed,
    verdicts,
)
from veinaudit.evaluation.tables.rows import Rows, assemble, limit_columns, point_names, rows
from veinaudit.outcomes import Gate

COMPARISON = ("method", "operating_point", "attribute", "group", "versus", "metric")
RATIO = ("ratio", "low", "high")
CORRECTED = ("corrected_low", "corrected_high")
COLUMNS = (
    *COMPARISON,
    *RATIO,
    *("p_adjusted", "verdict", "alarm", "p_value", "test"),
    *("value", "versus_value", "difference", "difference_low", "difference_high"),
    *CORRECTED,
    "people_needed",
)


def family_size(cohort: pd.DataFrame, methods: int) -> int:
    """Attributes x FMR and FNMR x methods. An attribute's share is split among its pairs of groups."""
    groups_with_rates = cohort.groupby("attribute")["has_rates"].sum()
    attributes = int((groups_with_rates > 1).sum())
    return max(1, attributes * 2 * methods)


def compare_groups(measured: Measured, family: int) -> Iterator[Rows]:
    """Each group against each larger one. `differentials` completes the table once all methods are in."""
    for grouped in measured.attributes:
        labels, sizes = grouped.grouping.labels, grouped.grouping.sizes
        ranked = [group for group in np.argsort(sizes, kind="stable") if sizes[group] >= MIN_PEOPLE]
        if len(ranked) < 2:
            continue
        first, second = np.array(list(combinations(ranked, 2))).T
        tests = family * len(first)
        for metric, rate in grouped.at_points.by_metric().items():
            usual = rate.interval()
            strict = rate.interval(ALPHA / tests)
            gap = ratio(usual.at(first), usual.at(second))
            corrected = ratio(strict.at(first), strict.at(second))
            p, permuted = _p_values(measured, grouped, metric, first, second, tests)
            yield rows(
                method=measured.method,
                operating_point=point_names(measured),
                attribute=grouped.grouping.attribute,
                group=labels[first, None],
                versus=labels[second, None],
                metric=metric,
                ratio=gap.value,
                low=gap.low,
                high=gap.high,
                p_value=p,
                test=np.select([permuted, np.isnan(p)], ["permutation", "none"], "interval"),
                value=usual.value[first],
                versus_value=usual.value[second],
                **limit_columns("difference", difference(usual.at(first), usual.at(second))),
                corrected_low=corrected.low,
                corrected_high=corrected.high,
                people_needed=people_needed(rate, first, second, sizes, measured.settings.band, tests),
            )


def _shuffled_counts(
    measured: Measured, grouped: Grouped, metric: str
) -> tuple[Counts, Counts | None] | None:
    """The counts by person and by pair of people that a relabelling moves. None if it would mislead."""
    counts = measured.counts
    if not grouped.grouping.of_people:
        return None
    if metric == "fnmr":
        return counts.genuine, None
    if not grouped.tally.is_crossed():
        return None
    if not grouped.grouping.rule.both:
        return counts.probing, None
    if not counts.paired:
        return None
    return counts.own_impostor, counts.paired


def _p_values(
    measured: Measured, grouped: Grouped, metric: str, first: np.ndarray, second: np.ndarray, tests: int
) -> tuple[np.ndarray, np.ndarray]:
    """P-values [pair of groups, operating point], and which of them come from relabelling people."""
    p = interval_p(grouped.at_points.by_metric()[metric], first, second)
    shuffled = _shuffled_counts(measured, grouped, metric)
    if shuffled is None:
        return p, np.zeros(p.shape, bool)
    own, paired = shuffled
    order = measured.order(grouped.grouping)
    if not paired:
        order = order[own.trials[order, 0] > 0]
    group = grouped.grouping.codes[order]
    limit = most_shuffles(tests)
    # A gap that the cautious interval test puts beyond any number of shuffles needs none.
    permuted = p > 2 / limit
    for point in range(p.shape[1]):
        own_here = own.at([point])
        paired_here = paired.at([point]) if paired else None
        for pair in np.flatnonzero(permuted[:, point]):
            members = (order[group == first[pair]], order[group == second[pair]])
            p[pair, point] = permutation_p(own_here, paired_here, *members, limit, measured.settings.seed)
    return p, permuted


def differentials(compared: list[Rows], band: Band) -> pd.DataFrame:
    """All methods' comparisons, with Holm's correction within each operating point, alarms and verdicts."""
    if not compared:
        return pd.DataFrame(columns=COLUMNS).astype(
            {"alarm": bool, "p_adjusted": float, "people_needed": "Int64"}
        )
    table = assemble(compared)
    member_of_family = table.groupby(["operating_point", "method", "attribute", "metric"])
    weights = 1 / member_of_family["p_value"].transform("size").to_numpy()
    p = table["p_value"].to_numpy()
    adjusted = np.empty(len(table))
    for family in table.groupby("operating_point").indices.values():
        adjusted[family] = holm(p[family], weights[family])
    table["p_adjusted"] = adjusted
    table["alarm"] = adjusted < ALPHA
    table["verdict"] = verdicts(_ratios(table), band, adjusted < ALPHA)
    table["people_needed"] = table["people_needed"].where(table["verdict"] == "inconclusive")
    return table[list(COLUMNS)]


def _ratios(table: pd.DataFrame, limits: tuple[str, str] = ("low", "high")) -> Interval:
    return Interval(*(table[name].to_numpy(float) for name in ("ratio", *limits)))


def release_gate(
    tables: dict[str, pd.DataFrame], point: OperatingPoint, max_ratio: float
) -> tuple[Gate, pd.DataFrame]:
    """The gate's outcome, and the part that each of the differentials at `point` has in it.

    One ratio of many can fail the gate, so that takes a corrected interval. Passing takes all of them,
    which calls for no correction.
    """
    table = tables["differentials"]
    compared = table[table["operating_point"] == str(point)].reset_index(drop=True)
    band = (1 / max_ratio, max_ratio)
    over = outside(_ratios(compared, CORRECTED), band)
    within = inside(_ratios(compared), band)
    parts = compared[[*COMPARISON, *RATIO, *CORRECTED]].assign(
        max_ratio=max_ratio,
        outcome=np.select([over, within], ["over the limit", "within the limit"], "cannot tell"),
    )
    return gate_outcome(over, within, _every_group_is_compared(tables["groups"])), parts


def _every_group_is_compared(groups: pd.DataFrame) -> bool:
    """Whether each method has enough people of every stated group. Methods may cover different people."""
    stated = groups[(groups["attribute"] != OVERALL) & (groups["group"] != UNKNOWN)]
    sizes = stated.groupby(["attribute", "group", "method"])["subjects"].first().unstack(fill_value=0)
    sizes = sizes.reindex(columns=groups["method"].unique(), fill_value=0)
    return bool((sizes >= MIN_PEOPLE).all(axis=None))
