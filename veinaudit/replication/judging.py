"""The rules by which the audit's rows support a claim, or do not. `claims` says which rule each one gets."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.evaluation.cohort import USUAL
from veinaudit.evaluation.inference.criteria import (
    CHANCE,
    CHOICE_OF_PAIRS,
    HEAD_COUNT,
    MATCHER,
    SCALES,
    UNEXPLAINED,
)
from veinaudit.evaluation.prose.accuracy import shown_better
from veinaudit.evaluation.prose.wording import listing, number, percent, select
from veinaudit.replication.published import Published

FLOAT_ERROR = 1e-9
VAGUE_FACTOR = 2  # an interval that also holds a figure's half or its double does not confirm it


class Verdict(StrEnum):
    SUPPORTED = "supported"
    BY_HEAD_COUNT = "supported by head count"  # true here, but the matcher is not shown to be why
    NOT_SUPPORTED = "not supported"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable"


class Judgement(NamedTuple):
    """A verdict, with our own figure and its 95% limits."""

    verdict: Verdict
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    detail: str = ""


UNTESTED = Judgement(Verdict.NOT_TESTABLE)


def description_agrees(published: Published, value: float) -> Judgement:
    """A count or an average of the people must be the published one, to its last digit."""
    if pd.isna(value):
        verdict = Verdict.NOT_TESTABLE
    elif abs(value - published.value) <= published.rounding + FLOAT_ERROR:
        verdict = Verdict.SUPPORTED
    else:
        verdict = Verdict.NOT_SUPPORTED
    return Judgement(verdict, value, detail="Describes the data; no interval.")


def estimate_agrees(published: Published, value: float, low: float, high: float) -> Judgement:
    """Our interval must hold the published figure, and be narrow enough for that to mean something."""
    covered = low - published.rounding <= published.value <= high + published.rounding
    narrow = low > published.value / VAGUE_FACTOR and high < published.value * VAGUE_FACTOR
    if pd.isna(low):
        verdict = Verdict.NOT_TESTABLE
    else:
        verdict = _weigh(in_favour=covered and narrow, against=not covered)
    return Judgement(verdict, value, low, high)


def least_accurate(performance: pd.DataFrame, ranking: pd.DataFrame | None, method: str) -> Judgement:
    """Paired tests must show its EER to be above every other's. `performance` is indexed by method."""
    own = performance.loc[method]
    others = performance.drop(method).dropna(subset="eer_low")
    if pd.isna(own.eer_low) or others.empty or ranking is None:
        verdict = Verdict.NOT_TESTABLE
    else:
        shown = shown_better(select(ranking, measure="eer"))
        worse_than_all = all((other, method) in shown for other in others.index)
        better_than_one = any((method, other) in shown for other in others.index)
        verdict = _weigh(in_favour=worse_than_all, against=better_than_one)
    rivals = listing(f"{name} {percent(eer)}" for name, eer in others.eer.items())
    detail = f"EER of {method.upper()}, against {rivals or 'none'}"
    return Judgement(verdict, own.eer, own.eer_low, own.eer_high, detail)


def rate_differs(ratios: pd.DataFrame, higher: bool) -> Judgement:
    """Corrected tests must find that a group's rate is higher, or lower, and none may find the opposite.

    `ratios` are differentials with that group's rate on top.
    """
    tests = ratios.dropna(subset="p_adjusted")
    if tests.empty:
        return UNTESTED
    as_claimed = (tests.ratio > 1) == higher
    agree = (tests.alarm & as_claimed).sum()
    disagree = (tests.alarm & ~as_claimed).sum()
    if not agree and (tests.verdict == "equivalent").all():
        verdict = Verdict.NOT_SUPPORTED
    else:
        verdict = _weigh(in_favour=agree > 0, against=disagree > 0)
    clearest = tests.sort_values(["p_adjusted", "p_value"]).iloc[0]
    detail = (
        f"{agree} of {len(tests)} corrected tests agree and {disagree} disagree. The value is the clearest "
        f"ratio: {clearest.method}, {clearest.metric.upper()} of {clearest.group} over {clearest.versus}."
    )
    return Judgement(verdict, clearest.ratio, clearest.low, clearest.high, detail)


def rate_is_extreme(ratios: pd.DataFrame, highest: bool) -> Judgement:
    """As `rate_differs`, but best or worst means against every other group."""
    judgement = rate_differs(ratios, higher=highest)
    if judgement.verdict is not Verdict.SUPPORTED:
        return judgement
    if set(ratios.versus[ratios.alarm]) == set(ratios.versus):
        return judgement
    return judgement._replace(verdict=Verdict.INCONCLUSIVE)


def criterion_is(gaps: pd.DataFrame, criterion: str, stated: str) -> Judgement:
    """A criterion `fails` if it does for one method and attribute, and `holds` if it does for all."""
    gaps = select(gaps, criterion=criterion).dropna(subset="gap")
    if gaps.empty:
        return UNTESTED
    cases = gaps.drop_duplicates(["method", "attribute"])
    fails = (cases.verdict == "fails").sum()
    by_head_count = ((cases.verdict == "fails") & _is_head_count(cases)).sum()
    holds = (cases.verdict == "holds").sum()
    if stated == "fails":
        verdict = _weigh(in_favour=fails > 0, against=holds == len(cases))
    else:
        verdict = _weigh(in_favour=holds == len(cases), against=fails > 0)
    if verdict is Verdict.SUPPORTED and stated == "fails" and by_head_count == fails:
        verdict = Verdict.BY_HEAD_COUNT
    outside_band = (cases.by_ratio == "fails").sum()
    clearest = gaps.sort_values(["gap_low", "gap"]).iloc[-1]
    detail = (
        f"Of {len(cases)} methods and attributes, 95% intervals show it to fail in {fails} ({by_head_count} "
        f"by head count) and to hold in {holds}; the observed gaps are outside the band in {outside_band}. "
        f"The value is the clearest relative gap: {clearest.method}, {clearest.paper_term} by "
        f"{clearest.attribute}."
    )
    return Judgement(verdict, clearest.gap, clearest.gap_low, clearest.gap_high, detail)


def gaps_exceed_regions(gaps: pd.DataFrame) -> Judgement:
    """An age or gender gap's interval must lie above region's for that method and quantity, none below."""
    gaps = gaps.dropna(subset="gap")
    if not set(USUAL) <= set(gaps.attribute):
        return UNTESTED
    is_region = gaps.attribute == "region"
    paired = gaps[~is_region].merge(gaps[is_region], on=["method", "metric"], suffixes=("", "_region"))
    is_wider = paired.gap_low > paired.gap_high_region
    wider = is_wider.sum()
    narrower = (paired.gap_high < paired.gap_low_region).sum()
    verdict = _weigh(in_favour=wider > 0, against=narrower > 0)
    if verdict is Verdict.SUPPORTED and _is_head_count(paired[is_wider]).all():
        verdict = Verdict.BY_HEAD_COUNT
    share_wider = (paired.gap > paired.gap_region).mean()
    detail = (
        f"The value is the share of {len(paired)} gaps that exceed region's; "
        f"{wider} are shown to be wider and {narrower} narrower."
    )
    return Judgement(verdict, share_wider, detail=detail)


def criteria_conflict(impossibility: pd.DataFrame, scale: str) -> Judgement:
    """No threshold may meet the criteria where the proposition applies, which is where base rates differ."""
    cases = impossibility[~impossibility.equal_base_rates].dropna(subset=scale)
    if cases.empty:
        return UNTESTED
    holds = (cases[SCALES[scale]] == "holds").sum()
    causes = cases[f"cause_{scale}"]
    if holds:
        verdict = Verdict.NOT_SUPPORTED
    elif causes.isin([CHANCE, UNEXPLAINED]).any():
        verdict = Verdict.INCONCLUSIVE
    elif causes.str.contains(MATCHER).all():
        verdict = Verdict.SUPPORTED
    else:
        verdict = Verdict.BY_HEAD_COUNT
    detail = f"Of {len(cases)} methods and attributes, some threshold meets all three in {holds}."
    if holds < len(cases):
        counts = causes[causes != ""].value_counts(sort=False)
        detail += f" What prevents it: {'; '.join(f'{cause} in {count}' for cause, count in counts.items())}."
    closest = cases.loc[cases[scale].idxmin()]
    detail += (
        f" The value is the smallest {scale} gap: {closest.method} by {closest.attribute}, where head count "
        f"alone gives {number(closest[f'head_count_{scale}'])} and shuffled labels "
        f"{number(closest[f'shuffled_{scale}'])}."
    )
    return Judgement(verdict, closest[scale], detail=detail)


def _is_head_count(gaps: pd.DataFrame) -> pd.Series:
    """Gaps that are mainly due to the base rates, and whose criterion is not shown to fail at equal ones."""
    return gaps.mainly.isin([HEAD_COUNT, CHOICE_OF_PAIRS]) & (gaps.equal_base_rate_verdict != "fails")


def _weigh(in_favour: bool, against: bool) -> Verdict:
    """Evidence on both sides settles as little as none."""
    if in_favour and not against:
        return Verdict.SUPPORTED
    if against and not in_favour:
        return Verdict.NOT_SUPPORTED
    return Verdict.INCONCLUSIVE
