"""What the fairness criteria compare, and how far groups are apart in it. Groups are the first axis."""

from typing import Any, NamedTuple

import numpy as np

from veinaudit.evaluation.inference.intervals import (
    Interval,
    agreeing,
    allow_undefined,
    difference,
    mixture,
    ratio,
)

# The quantities that each criterion wants equal across groups.
CRITERIA = {
    "equalised_odds": ("fmr", "fnmr"),
    "equal_opportunity": ("fnmr",),
    "statistical_parity": ("acceptance",),
    "disparate_impact": ("acceptance",),
    "predictive_parity": ("ppv",),
    "conditional_use_accuracy": ("ppv", "npv"),
}
THREE_CRITERIA = ("equalised_odds", "statistical_parity", "predictive_parity")  # of the proposition
# The scales of a gap, each with the column that judges it.
SCALES = {"absolute": "by_difference", "relative": "by_ratio"}
# What a gap can be due to. In a list that does not pair everybody alike, its author set the base rates.
HEAD_COUNT = "head count"
CHOICE_OF_PAIRS = "the choice of pairs"
MATCHER = "the matcher"
CHANCE = "chance"
UNEXPLAINED = "the matcher or chance"  # where labels cannot be shuffled
ROUNDING = 1e-12  # relative. Rates are fractions of counts, so exact ties with a limit are common.
TRIVIAL = 0.1  # a matcher is trivial where it accepts genuine pairs hardly more often than impostors


class Spread(NamedTuple):
    difference: np.ndarray  # highest - lowest
    ratio: np.ndarray  # highest / lowest; 1 where all are equal, even to 0


class Gap(NamedTuple):
    highest: np.ndarray  # the group, at each point
    lowest: np.ndarray
    difference: Interval
    ratio: Interval


@allow_undefined
def quantities(fmr: np.ndarray, fnmr: np.ndarray, base_rate: np.ndarray) -> dict[str, np.ndarray]:
    """What the criteria compare, by the names in CRITERIA. `base_rate` is the share of genuine pairs."""
    fmr, fnmr, base_rate = np.broadcast_arrays(fmr, fnmr, base_rate)
    true_matches = base_rate * (1 - fnmr)
    false_matches = (1 - base_rate) * fmr
    true_non_matches = (1 - base_rate) * (1 - fmr)
    false_non_matches = base_rate * fnmr
    return {
        "fmr": fmr,
        "fnmr": fnmr,
        "acceptance": true_matches + false_matches,
        "ppv": true_matches / (true_matches + false_matches),
        "npv": true_non_matches / (true_non_matches + false_non_matches),
    }


@allow_undefined
def quantity_intervals(fmr: Interval, fnmr: Interval, base_rate: np.ndarray) -> dict[str, Interval]:
    """`quantities` with limits. The protocol fixes the base rate, so only the error rates are uncertain."""
    values = quantities(fmr.value, fnmr.value, base_rate)
    impostor_odds = (1 - base_rate) / base_rate
    wrong_match_odds = ratio(fmr, fnmr.complement()).times(impostor_odds)
    wrong_non_match_odds = ratio(fnmr, fmr.complement()).times(1 / impostor_odds)
    return {
        "fmr": fmr,
        "fnmr": fnmr,
        "acceptance": mixture(fnmr.complement(), fmr, base_rate),
        "ppv": _share_right(values["ppv"], wrong_match_odds),
        "npv": _share_right(values["npv"], wrong_non_match_odds),
    }


def _share_right(value: np.ndarray, odds_wrong: Interval) -> Interval:
    return Interval(value, 1 / (1 + odds_wrong.high), 1 / (1 + odds_wrong.low))


def pooled(rates: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The rate of all the groups together."""
    return np.average(rates, axis=0, weights=trials)


def pooled_base_rate(base_rate: np.ndarray, impostors: np.ndarray) -> np.ndarray:
    """From each group's base rate [group, 1] and its number of impostor pairs [group]."""
    pairs = impostors / (1 - base_rate[:, 0])
    return np.full_like(base_rate, pooled(base_rate, pairs).item())


@allow_undefined
def spread(values: np.ndarray) -> Spread:
    highest = values.max(axis=0)
    lowest = values.min(axis=0)
    return Spread(highest - lowest, np.where(highest == lowest, 1, highest / lowest))


def criterion_spread(values: dict[str, np.ndarray], *criteria: str) -> Spread:
    """The widest spread in any quantity that these criteria compare."""
    spreads = [spread(values[name]) for criterion in criteria for name in CRITERIA[criterion]]
    return Spread(*np.max(spreads, axis=0))


def widest_gap(values: Interval, ratios: Interval) -> Gap:
    """Between the highest and lowest of [group, point] estimates, whose ratios are [group, group, point]."""
    ranking = np.argsort(values.value, axis=0, kind="stable")
    highest, lowest = ranking[-1], ranking[0]
    points = np.arange(len(highest))
    times = ratios.at((highest, lowest, points))._replace(value=spread(values.value).ratio)
    apart = difference(values.at((highest, points)), values.at((lowest, points)))
    return Gap(highest, lowest, agreeing(apart, times), times)


@allow_undefined
def head_count_share(head_count_ratio: np.ndarray, matcher_ratio: np.ndarray) -> np.ndarray:
    """The part of a gap, in logarithms, that an even-handed matcher would also show. NaN if there is none."""
    heads = np.abs(np.log(head_count_ratio))
    matcher = np.abs(np.log(matcher_ratio))
    return np.where(heads + matcher > ROUNDING, heads / (heads + matcher), np.nan)


def smallest_tolerance(fmr: np.ndarray, fnmr: np.ndarray, base_rate: np.ndarray) -> dict[str, np.ndarray]:
    """The `absolute` and the `relative` tolerance at which all three criteria would hold."""
    widest = criterion_spread(quantities(fmr, fnmr, base_rate), *THREE_CRITERIA)
    return {"absolute": widest.difference, "relative": widest.ratio - 1}


def widest_ratio(band: tuple[float, float]) -> float:
    """Of highest over lowest, that the band allows. It must hold the ratio both ways round."""
    return min(band[1], 1 / band[0])


def face_value(gap: np.ndarray, holds: np.ndarray) -> np.ndarray:
    """The judgement of a gap as it was observed, with no allowance for chance."""
    return np.select([np.isnan(gap), holds], ["undefined", "holds"], "fails")


def forced_gap(base_rate_ratio: float) -> float:
    """The relative gap that unequal base rates force on acceptance or PPV, under equalised odds.

    Acceptance x PPV is the base rate x (1 - FNMR), so the two gaps share the base rates' ratio.
    """
    return np.sqrt(base_rate_ratio) - 1


def is_trivial(fmr: np.ndarray, fnmr: np.ndarray) -> np.ndarray:
    return is_under(1 - fnmr - fmr, TRIVIAL)


def is_working(fmr: np.ndarray, fnmr: np.ndarray) -> np.ndarray:
    """Where the matcher is no exception to the proposition."""
    return ~is_trivial(fmr, fnmr) & (fmr > 0)


def least(tolerances: np.ndarray, working: np.ndarray) -> np.ndarray:
    """Over the working thresholds, which are the last axis. NaN if no value is defined there."""
    return np.fmin.reduce(np.where(working, tolerances, np.nan), axis=-1)


def is_under(value: Any, limit: float) -> np.ndarray:
    """value < limit, by more than rounding."""
    return value < limit * (1 - ROUNDING)


def is_over(value: Any, limit: float) -> np.ndarray:
    return value > limit * (1 + ROUNDING)
