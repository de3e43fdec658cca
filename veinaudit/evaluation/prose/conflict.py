"""Whether the three fairness criteria can hold together, on each scale, and if not why."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.cohort import CROSS
from veinaudit.evaluation.inference.criteria import CHANCE, HEAD_COUNT, SCALES, THREE_CRITERIA
from veinaudit.evaluation.prose.wording import listing, number, percent, select

SCALE_NAMES = {"absolute": "differences", "relative": "ratios"}


def conclusions(tables: dict[str, pd.DataFrame], settings: AuditSettings) -> list[str]:
    """A few sentences for each row of the impossibility table."""
    point = settings.main_point
    keys = ["method", "attribute"]
    criteria = select(tables["criteria"], operating_point=point, basis="observed", criterion=THREE_CRITERIA)
    held = select(criteria, by_ratio="holds").groupby(keys).criterion.agg(list)
    texts = []
    for _, row in tables["impossibility"].iterrows():
        names = [criterion.replace("_", " ") for criterion in held.get((row.method, row.attribute), [])]
        verb = "fall" if len(names) > 1 else "falls"
        at_point = f"At {point}, {listing(names) or 'none of the three'} {verb} within the band."
        texts.append(" ".join([f"{row.method} by {row.attribute}.", *_over_thresholds(row), at_point]))
    return texts


def _over_thresholds(row: pd.Series) -> Iterator[str]:
    if row.by_difference == "undefined":
        yield "The matcher is an exception: at every threshold it is trivial or makes no false match."
        return
    if row.equal_base_rates:
        yield "The base rates are equal, so the criteria need not conflict."
    for scale, judged in SCALES.items():
        answer = "can hold together"
        if row[judged] == "fails":
            answer = f"cannot hold together, {_reason(row[f'cause_{scale}'])}"
        yield f"As {SCALE_NAMES[scale]}, the criteria {answer}: {_figures(row, scale)}."


def _reason(cause: str) -> str:
    return "though they miss by no more than chance gives" if cause == CHANCE else f"because of {cause}"


def _figures(row: pd.Series, scale: str) -> str:
    """The smallest gap, beside its controls."""
    controls = f"head count alone {_gap(row[f'head_count_{scale}'], scale)}"
    median, low, high = (row[f"shuffled_{scale}{end}"] for end in ("", "_low", "_high"))
    if not np.isnan(low):
        controls += f"; shuffled labels {_gap(median, scale)}, from {_gap(low, scale)} to {_gap(high, scale)}"
    return f"the smallest gap is {_gap(row[scale], scale)} ({controls})"


def _gap(gap: float, scale: str) -> str:
    """A difference as the fraction it is, so that it is not taken for a relative gap."""
    return number(gap, 2) if scale == "absolute" else percent(gap)


def conflict_findings(tables: dict[str, pd.DataFrame], point: OperatingPoint) -> Iterator[str]:
    """The findings on all methods and attributes together."""
    table = tables["impossibility"]
    if table.equal_base_rates.all():
        yield "Groups have about the same share of genuine pairs, so the fairness criteria need not conflict."
    table = table[~table.attribute.str.contains(CROSS) & (table.by_difference != "undefined")]
    if table.empty:
        return
    tolerance = _gap(table.limit_absolute.iloc[0], "absolute")
    yield (
        f"As differences (under {tolerance}), the three fairness criteria (equalised odds, statistical "
        f"parity, predictive parity) {_answers(table, 'absolute')}"
    )
    band = _gap(table.limit_relative.iloc[0], "relative")
    yield f"As ratios (within {band}), the three criteria {_answers(table, 'relative')}"
    yield from _shown_to_fail(select(tables["criteria"], attribute=list(table.attribute)), point)
    yield from _acceptance(tables["gaps"], select(table, by_ratio="fails", equal_base_rates=False), point)


def _shown_to_fail(criteria: pd.DataFrame, point: OperatingPoint) -> Iterator[str]:
    """The best of all thresholds may be one that nobody would use, and says nothing of the one in use."""
    odds = select(
        criteria, operating_point=point, basis="observed", criterion="equalised_odds", verdict="fails"
    )
    if len(odds):
        yield f"At {point} itself, equalised odds is shown to fail by {listing(odds.attribute)}."


def _answers(table: pd.DataFrame, scale: str) -> str:
    """By which attributes the criteria can hold together, by which they cannot, and why."""
    cases = _cases_by_cause(table, scale)
    holding = cases.pop("", [])
    failing = "; nor ".join(f"{listing(names)}, {_reason(cause)}" for cause, names in cases.items())
    if not failing:
        return f"can hold together {listing(holding)}."
    answer = f"cannot hold together {failing}."
    if holding:
        answer = f"can hold together {listing(holding)}. They cannot {failing}."
    forced = table[table[f"cause_{scale}"].str.contains(HEAD_COUNT)]
    if forced.empty:
        return answer
    least = forced.groupby("attribute", sort=False)[f"head_count_{scale}"].min()
    sizes = listing(f"{_gap(gap, scale)} by {attribute}" for attribute, gap in least.items())
    return f"{answer} Head count alone leaves a gap of at least {sizes}."


def _cases_by_cause(table: pd.DataFrame, scale: str) -> dict[str, list[str]]:
    """Attributes, with their methods where those disagree. The cause is empty where the criteria hold."""
    cases = defaultdict(list)
    for (attribute, cause), rows in table.groupby(["attribute", f"cause_{scale}"], sort=False):
        if len(rows) == table.method.nunique():
            cases[cause].append(f"by {attribute}")
        else:
            cases[cause].append(f"by {attribute} ({listing(rows.method)})")
    return cases


def _acceptance(gaps: pd.DataFrame, conflicts: pd.DataFrame, point: OperatingPoint) -> Iterator[str]:
    """Where the gap in statistical parity at the operating point is not the matcher's."""
    gaps = select(gaps, operating_point=point, metric="acceptance")
    share_of_methods = (
        (gaps.mainly == HEAD_COUNT).groupby(gaps.attribute).mean()[conflicts.attribute.unique()]
    )
    mostly = share_of_methods[share_of_methods > 0.5]
    if len(mostly):
        opening = "The" if mostly.min() == 1 else "For most methods, the"
        attributes = listing(mostly.index)
        yield f"{opening} gap in the share of pairs accepted by {attributes} is mainly due to head count."
