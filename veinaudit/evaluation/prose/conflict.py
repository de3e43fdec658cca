"""Whether the three fairness criteria conflict, and why."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.cohort import CROSS
from veinaudit.evaluation.inference.criteria import THREE_CRITERIA
from veinaudit.evaluation.prose.wording import listing, number, percent, select


def conclusions(tables: dict[str, pd.DataFrame], settings: AuditSettings) -> list[str]:
    """A few sentences for each row of the impossibility table."""
    point = settings.main_point
    keys = ["method", "attribute"]
    criteria = select(tables["criteria"], operating_point=point, basis="observed", criterion=THREE_CRITERIA)
    held = select(criteria, by_ratio="holds").groupby(keys).criterion.agg(list)
    acceptance = select(tables["gaps"], operating_point=point, metric="acceptance").set_index(keys)
    sentences = []
    for row in tables["impossibility"].itertuples():
        key = (row.method, row.attribute)
        names = [criterion.replace("_", " ") for criterion in held.get(key, [])]
        verb = "fall" if len(names) > 1 else "falls"
        at_point = f"At {point}, {listing(names) or 'none of them'} {verb} within the band"
        gap = acceptance.loc[key]
        if np.isfinite(gap.ratio) and gap.ratio > 1 + settings.tolerance and gap.mainly:
            at_point += (
                f", and the acceptance gap of {percent(gap.ratio - 1, 2)} is mainly due to {gap.mainly}"
            )
        sentences.append(f"For {row.method} by {row.attribute}, {_over_thresholds(row)}. {at_point}.")
    return sentences


def _over_thresholds(row: Any) -> str:
    if np.isnan(row.absolute):
        return "the matcher is an exception: at every threshold it is trivial or makes no false match"
    if row.equal_base_rates:
        verdict = "the groups have equal base rates, so the three criteria need not conflict. Even so,"
    elif row.conflict:
        verdict = "the three criteria conflict:"
    else:
        verdict = "the three criteria nearly agree:"
    if np.isfinite(row.relative):
        relative = f"no working threshold brings all their gaps under {percent(row.relative, 2)}"
    else:
        relative = "at every working threshold, some group has an error rate of 0 and another does not"
    return f"{verdict} {relative} (under {number(100 * row.absolute, 2)} percentage points, as differences)"


def conflict_findings(tables: dict[str, pd.DataFrame], point: OperatingPoint) -> Iterator[str]:
    """The findings on all methods and attributes together."""
    table = tables["impossibility"]
    conflicts = table[table.conflict & ~table.attribute.str.contains(CROSS)]
    if conflicts.empty:
        if table.equal_base_rates.all():
            yield (
                "Every group has the same share of genuine pairs, so the fairness criteria need not conflict."
            )
        return
    forced = conflicts.groupby("attribute", sort=False).forced_gap.min()
    sizes = listing(f"{percent(gap, 2)} by {attribute}" for attribute, gap in forced.items())
    yield (
        "The three fairness criteria (equalised odds, statistical parity, predictive parity) conflict: "
        "no working threshold meets them all. Genuine pairs make up a different share of each group's "
        f"pairs, which alone forces a gap of {sizes}."
    )
    gaps = select(tables["gaps"], operating_point=point, metric="acceptance")
    share_of_methods = (gaps.mainly == "head count").groupby(gaps.attribute).mean()[forced.index]
    if attributes := listing(share_of_methods.index[share_of_methods > 0.5]):
        unanimous = share_of_methods.min() == 1 or table.method.nunique() == 1
        opening = "The" if unanimous else "For most methods, the"
        yield f"{opening} gap in the share of pairs accepted by {attributes} is mainly due to head count."
