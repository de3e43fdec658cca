"""How accurate the matcher is, and which of several is shown to be better."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from veinaudit.config.points import Fixed, OperatingPoint
from veinaudit.evaluation.inference.intervals import ALPHA
from veinaudit.evaluation.prose.wording import listing, percent, point_name, select, span


def accuracy_findings(tables: dict[str, pd.DataFrame], point: OperatingPoint) -> Iterator[str]:
    methods = select(tables["operating_points"], operating_point=point, split=["all", "evaluation"])
    is_fitted = (methods["split"] == "all").all() and point.fixed is not Fixed.THRESHOLD
    measure = {Fixed.FMR: "fnmr", Fixed.FNMR: "fmr"}.get(point.fixed, "hter") if is_fitted else "hter"
    methods = methods.sort_values(measure, kind="stable")
    best = methods.iloc[0]
    who = best.method if len(methods) > 1 else "the matcher"
    performance = select(tables["performance"], method=best.method).iloc[0]
    text = f"At {point_name(point)}, {who} {_errors(best, performance, point, is_fitted)}."
    if not methods.resolved.all():
        text += " There are too few pairs to resolve that target, so the threshold allows no such error."
    if len(methods) > 1:
        text = " ".join([text, _ranking(tables["ranking"], methods), *_failures(methods)])
    yield text


def _errors(row: pd.Series, performance: pd.Series, point: OperatingPoint, is_fitted: bool) -> str:
    """A fitted threshold's own error is in the limits that `performance` has."""

    def with_limits(figures: pd.Series, name: str) -> str:
        return span(figures[name], figures[f"{name}_low"], figures[f"{name}_high"])

    if not is_fitted:
        fnmr, fmr = with_limits(row, "fnmr"), with_limits(row, "fmr")
        return f"wrongly rejects {fnmr} of genuine pairs and wrongly accepts {fmr} of impostor pairs"
    if point.fixed is Fixed.FMR:
        return f"wrongly rejects {with_limits(performance, f'fnmr_at_{point.suffix}')} of genuine pairs"
    if point.fixed is Fixed.FNMR:
        return f"wrongly accepts {with_limits(performance, f'fmr_at_{point.suffix}')} of impostor pairs"
    return f"is wrong about {with_limits(performance, 'eer')} of each kind of pair"


def shown_better(ranking: pd.DataFrame) -> set[tuple[str, str]]:
    """Each method that is shown to err less than another, with that other. The rows are of one measure."""
    shown = ranking[ranking.p_adjusted < ALPHA]
    return {
        (row.method, row.baseline) if row.difference < 0 else (row.baseline, row.method)
        for row in shown.itertuples()
    }


def _ranking(ranking: pd.DataFrame, methods: pd.DataFrame) -> str:
    """`methods` has the fewest errors first."""
    rows = select(ranking, measure=ranking.measure.iloc[0])
    by = "By the mean of the two errors" if rows.measure.iloc[0].startswith("hter") else "In a paired test"
    if rows.p_adjusted.isna().all():
        rows, by = select(ranking, measure="eer"), "By the EER"
    others = listing(f"{row.method} rejects {percent(row.fnmr)}" for row in methods.iloc[1:].itertuples())
    if rows.p_adjusted.isna().all():
        return f"Too few people are named to test which method is more accurate: {others}."
    shown = shown_better(rows[~_may_be_failures(rows, methods)])
    names = list(methods.method)
    winners = defaultdict(list)
    for name in names:
        if beaten := tuple(other for other in names if (name, other) in shown):
            winners[beaten].append(name)
    claims = []
    for worse, better in winners.items():
        verb = "is" if len(better) == 1 else "are"
        claims.append(f"{listing(better)} {verb} shown to be more accurate than {listing(worse)}")
    if not claims:
        return f"No method is shown to be more accurate than another: {others}."
    text = f"{by}, {'; '.join(claims)}."
    if len(shown) < len(rows):
        text += " No other difference between the methods is shown."
    return text


def _may_be_failures(rows: pd.DataFrame, methods: pd.DataFrame) -> pd.Series:
    """Where the method that errs less has enough more pairs without a score to make up the difference."""
    by_method = methods.set_index("method")
    failures = by_method.fnmr_with_failures - by_method.fnmr
    more_failures = rows.method.map(failures) - rows.baseline.map(failures)
    return (rows.difference + more_failures) * rows.difference <= 0


def _failures(methods: pd.DataFrame) -> Iterator[str]:
    if (methods.fnmr_with_failures > methods.fnmr).any():
        rates = (f"{row.method} rejects {percent(row.fnmr_with_failures)}" for row in methods.itertuples())
        yield f"With pairs that have no score counted as rejected, {listing(rates)}."
