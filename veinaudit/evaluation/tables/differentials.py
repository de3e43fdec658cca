"""Do two groups' error rates differ, and by how much? Ratios, tests, verdicts and the release gate."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from veinaudit.config.points import OperatingPoint
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import OVERALL, UNKNOWN
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, agreeing, difference
from veinaudit.evaluation.inference.power import Pilot, alarm_level, detectable_ratio, people_needed
from veinaudit.evaluation.inference.verdicts import gate_outcome, inside, outside, verdicts
from veinaudit.evaluation.tables.contrasts import AT_POINT, METRICS, NEAR, Contrasts
from veinaudit.evaluation.tables.rows import Rows, assemble, limit_columns, point_names, rows, versus_columns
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
    *("people_needed", "detectable_ratio"),
    *("near_miss_ratio", "near_miss_low", "near_miss_high", "near_miss_p_adjusted", "near_miss_alarm"),
)


def differentials(methods: Sequence[Measured], by_attribute: Sequence[Contrasts]) -> pd.DataFrame:
    """Each group against each larger one."""
    parts = [
        part
        for place in range(len(methods))
        for contrasts in by_attribute
        for part in _compared(methods, place, contrasts, len(by_attribute))
    ]
    if not parts:
        types = {"alarm": bool, "near_miss_alarm": bool, "p_adjusted": float, "people_needed": "Int64"}
        return pd.DataFrame(columns=COLUMNS).astype(types)
    return assemble(parts)[list(COLUMNS)]


def _compared(
    methods: Sequence[Measured], place: int, contrasts: Contrasts, attributes: int
) -> Iterator[Rows]:
    measured = methods[place]
    settings = measured.settings
    pairs = np.flatnonzero(contrasts.is_present[place])
    first, second = contrasts.first[pairs], contrasts.second[pairs]
    level = alarm_level(attributes, len(contrasts.labels), len(methods))
    for number, metric in enumerate(METRICS):
        rate = contrasts.rates[place, number, AT_POINT]
        usual = rate.interval()
        tested = contrasts.tested.at((place, number, AT_POINT, pairs))
        near = contrasts.tested.at((place, number, NEAR, pairs))
        alarm = tested.p_adjusted < ALPHA
        verdict = verdicts(tested.ratio, settings.band, alarm)
        pilots = (Pilot.of(rate[first]), Pilot.of(rate[second]))
        is_held = np.array([point.fixed == metric for point in settings.points])
        yield rows(
            method=measured.method,
            operating_point=point_names(measured),
            **versus_columns(contrasts.attribute, contrasts.labels, first, second),
            metric=metric,
            **dict(zip(RATIO, tested.ratio, strict=True)),
            p_adjusted=tested.p_adjusted,
            verdict=verdict,
            alarm=alarm,
            p_value=tested.p_value,
            test=np.where(np.isnan(tested.p_value), "none", contrasts.test),
            value=usual.value[first],
            versus_value=usual.value[second],
            **limit_columns(
                "difference", agreeing(difference(usual.at(first), usual.at(second)), tested.ratio)
            ),
            corrected_low=tested.corrected.low,
            corrected_high=tested.corrected.high,
            people_needed=np.where(
                verdict == "inconclusive", people_needed(*pilots, settings.band, level), np.nan
            ),
            detectable_ratio=detectable_ratio(*pilots, level, is_held),
            near_miss_ratio=near.ratio.value,
            near_miss_low=near.ratio.low,
            near_miss_high=near.ratio.high,
            near_miss_p_adjusted=near.p_adjusted,
            near_miss_alarm=near.p_adjusted < ALPHA,
        )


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
