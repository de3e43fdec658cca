"""The findings: the gate, accuracy, gaps between groups, the images, the criteria, and who is scarce."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import OperatingPoint
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import CROSS
from veinaudit.evaluation.prose.captures import capture_findings
from veinaudit.evaluation.prose.conflict import conflict_findings
from veinaudit.evaluation.prose.wording import listing, number, percent, point_name, select, span
from veinaudit.outcomes import Gate

HARM = {"fmr": ("wrongly accepted", "impostor"), "fnmr": ("wrongly rejected", "genuine")}
MOST_ATTRIBUTES = 6  # that get a sentence without an alarm; the tables hold the rest
MOST_SMALL_GROUPS = 5
WORTH_A_LOOK = 0.5  # a corrected p under this is named, though chance may explain it


def findings(
    tables: dict[str, pd.DataFrame],
    settings: AuditSettings,
    gate: Gate,
    turned: int = 0,
    full: dict[str, pd.DataFrame] | None = None,
) -> list[str]:
    """A few plain sentences on the main operating point, the most important first.

    The gate goes by the `full` tables, from before any pooling. Their alarms are named, with no figure.
    """
    full = full or tables
    point = settings.main_point
    sentences = []
    if settings.max_ratio is not None:
        sentences.append(_gate(full["gate"], gate, settings.max_ratio))
    sentences.append(_accuracy(tables["operating_points"], point))
    shown, unpooled = (select(each["differentials"], operating_point=point) for each in (tables, full))
    hidden = unpooled.attribute[unpooled.alarm & ~unpooled.attribute.isin(shown.attribute[shown.alarm])]
    if len(hidden):
        sentences.append(
            f"Error rates differ by {listing(hidden)} (an alarm), but pooling hides it in the public tables. "
            "See private/full_tables/differentials.csv."
        )
    if len(shown) or not unpooled.p_adjusted.notna().any():
        sentences += _differences(
            shown[~shown.attribute.isin(hidden)], settings.band, say_if_none=hidden.empty
        )
    elif hidden.empty:
        sentences.append("Groups were compared with no alarm, but only private/full_tables can show them.")
    sentences += capture_findings(tables, turned)
    if "impossibility" in tables:
        sentences += conflict_findings(tables, point)
    sentences += _small_groups(tables["cohort"])
    return sentences


def _gate(parts: pd.DataFrame, gate: Gate, max_ratio: float) -> str:
    beyond = f"more than {number(max_ratio)} times another's"
    if gate is Gate.FAILED:
        over = select(parts, outcome="over the limit")
        where = listing(over.metric.str.upper() + " by " + over.attribute)
        return f"Release gate failed: a group's error rate is shown to be {beyond} ({where})."
    if gate is Gate.PASSED:
        return f"Release gate passed: no group's error rate is {beyond}."
    unsettled = len(select(parts, outcome="cannot tell"))
    if parts.empty:
        why = "there are no two groups to compare"
    elif unsettled:
        why = f"{unsettled} of {len(parts)} comparisons are too uncertain"
    else:
        why = "there are groups too small to compare"
    return f"Release gate undecided: the data cannot tell whether a group's error rate is {beyond} ({why})."


def _accuracy(operating_points: pd.DataFrame, point: OperatingPoint) -> str:
    methods = select(operating_points, operating_point=point, split=["all", "evaluation"]).sort_values("hter")
    best, worst = methods.iloc[0], methods.iloc[-1]
    who = f"the most accurate method, {best.method}," if len(methods) > 1 else "the matcher"
    fnmr = span(best.fnmr, best.fnmr_low, best.fnmr_high)
    fmr = span(best.fmr, best.fmr_low, best.fmr_high)
    text = (
        f"At {point_name(point)}, {who} wrongly rejects {fnmr} of genuine pairs and wrongly accepts {fmr} "
        "of impostor pairs."
    )
    if len(methods) > 1:
        text += f" The least accurate, {worst.method}, wrongly rejects {percent(worst.fnmr)}."
    if not methods.resolved.all():
        text += " There are too few pairs to resolve that target, so the threshold allows no such error."
    return text


def _differences(differentials: pd.DataFrame, band: tuple[float, float], say_if_none: bool) -> Iterator[str]:
    """A sentence or two for each attribute, those with an alarm first."""
    tested = differentials.dropna(subset="p_adjusted")
    if tested.empty and say_if_none:
        yield (
            f"No groups were compared: that takes two groups of at least {MIN_PEOPLE} people. "
            "These results say nothing about fairness."
        )
    band_text = f"{number(band[0])} to {number(band[1])}"
    alarmed = set(tested.attribute[tested.alarm])
    attributes = sorted(tested.attribute.unique(), key=lambda attribute: attribute not in alarmed)
    for place, attribute in enumerate(attributes):
        comparisons = select(tested, attribute=attribute)
        crossed = CROSS in attribute
        if attribute not in alarmed:
            if place < MOST_ATTRIBUTES and not crossed:
                yield _no_alarm(attribute, comparisons, band_text)
        elif crossed and alarmed & set(attribute.split(CROSS)):
            yield f"Error rates also differ by {attribute}, which overlaps with the above."
        else:
            yield _alarm(attribute, comparisons, band_text)


def _alarm(attribute: str, comparisons: pd.DataFrame, band_text: str) -> str:
    several = comparisons.method.nunique() > 1
    alarms = comparisons[comparisons.alarm]
    ranked = alarms.assign(
        disparate=alarms.verdict == "disparate",
        least_gap=np.fmax(alarms.low, 1 / alarms.high),
    ).sort_values(["disparate", "least_gap", "p_adjusted"], ascending=[False, False, True])
    clearest, *other_error = (row for _, row in ranked.drop_duplicates("metric").iterrows())
    size = {
        "disparate": f"The gap is shown to lie outside the band of {band_text}.",
        "equivalent": f"The gap is real but small: it lies within the band of {band_text}.",
        "inconclusive": "The difference is real, but its size is inconclusive: "
        f"it may lie within the band of {band_text}.",
    }
    among = f" for {listing(alarms.method)}" if several else ""
    text = (
        f"Error rates differ by {attribute}{among} (an alarm). "
        f"The clearest case: {_gap(clearest, several)}. {size[clearest.verdict]}"
    )
    for row in other_error:
        text += f" The other error differs too: {_gap(row, several, with_ratio=False)}."
    return text


def _no_alarm(attribute: str, comparisons: pd.DataFrame, band_text: str) -> str:
    if (comparisons.verdict == "equivalent").all():
        return (
            f"Error rates are equivalent across {attribute}: every ratio is shown to lie within {band_text}."
        )
    text = f"No difference by {attribute} was detected, but nor are the groups shown to fare alike."
    nearest = comparisons.sort_values("p_value").iloc[0]
    if nearest.p_adjusted < WORTH_A_LOOK:
        text += f" The nearest to an alarm: {_gap(nearest, comparisons.method.nunique() > 1)}."
    needed = comparisons.people_needed.dropna()
    if len(needed):
        text += (
            f" Settling a typical comparison would take about {needed.quantile(0.5, 'lower'):,.0f} people."
        )
    return text


def _gap(row: pd.Series, name_method: bool, with_ratio: bool = True) -> str:
    """One comparison, with the worse-off group first."""
    worse, better = (row.group, row.value), (row.versus, row.versus_value)
    ratio, low, high = row.ratio, row.low, row.high
    if ratio < 1:
        worse, better = better, worse
        with np.errstate(divide="ignore"):
            ratio, low, high = 1 / np.array([ratio, high, low])
    harm, kind = HARM[row.metric]
    text = (
        f"the group '{worse[0]}' is {harm} in {percent(worse[1])} of its {kind} pairs "
        f"and '{better[0]}' in {percent(better[1])}"
    )
    if name_method:
        text = f"with {row.method}, {text}"
    if with_ratio and np.isfinite(ratio):
        text += f", a ratio of {span(ratio, low, high, rate=False)}"
    return text


def _small_groups(cohort: pd.DataFrame) -> Iterator[str]:
    small = cohort[cohort.under_10_percent & ~cohort.attribute.str.contains(CROSS)]
    if len(small):
        names = listing((f"'{row.group}' ({row.subjects})" for row in small.itertuples()), MOST_SMALL_GROUPS)
        yield f"Some groups hold under 10% of the people, so less is known about them: {names}."
