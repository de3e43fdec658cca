"""The tables of Valdivia et al., and their prose claims put to this data.

"There is an elephant in the room", AI and Ethics, doi 10.1007/s43681-022-00249-2. The published values
here are all those that its prose gives.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import OperatingPoint
from veinaudit.evaluation.cohort import CROSS, UNKNOWN, USUAL
from veinaudit.evaluation.inference.criteria import THREE_CRITERIA
from veinaudit.evaluation.inference.intervals import Interval, allow_undefined
from veinaudit.evaluation.inference.verdicts import verdicts
from veinaudit.evaluation.prose.wording import listing, number, percent, select

METHODS = ("lbp", "mc", "pc", "sift")
TERMS = {
    "fmr": ("equalised_odds", "FGR (FMR)"),
    "fnmr": ("equalised_odds", "FIR (FNMR)"),
    "acceptance": ("statistical_parity", "acceptance"),
    "ppv": ("predictive_parity", "PPV"),
}
YES, NO, OPEN, UNTESTED = "supported", "not supported", "inconclusive", "not testable"

Claim = dict[str, Any]


def _table1(performance: pd.DataFrame, zfir: OperatingPoint) -> pd.DataFrame:
    stems = [
        "eer",
        "fnmr_at_fmr_0.01",
        "fnmr_at_fmr_0.001",
        "fnmr_at_fmr_0",
        "fmr_at_" + zfir.suffix,
    ]
    columns = [stem + end for stem in stems if stem in performance for end in ("", "_low", "_high")]
    return performance[["method", "genuine", "impostor", "failed_images", *columns]]


@allow_undefined
def _gap_table(
    tables: dict[str, pd.DataFrame], point: OperatingPoint, settings: AuditSettings
) -> pd.DataFrame:
    if "gaps" not in tables:
        return pd.DataFrame(columns=["method", "operating_point", "attribute", "criterion", "metric", "gap"])
    gaps = select(tables["gaps"], operating_point=point, metric=list(TERMS), attribute=USUAL)
    table = gaps[["method", "operating_point", "attribute"]].assign(
        criterion=gaps.metric.map(lambda metric: TERMS[metric][0]),
        metric=gaps.metric,
        paper_term=gaps.metric.map(lambda metric: TERMS[metric][1]),
    )
    for end in ("", "_low", "_high"):
        times = gaps["ratio" + end]
        table["gap" + end] = times - 1 if settings.paper.gap_relative_to == "smaller" else 1 - 1 / times
    table["gap_verdict"] = verdicts(Interval(gaps.ratio, gaps.ratio_low, gaps.ratio_high), settings.band)
    rest = gaps.loc[:, "highest":"difference_high"]
    criteria = select(tables["criteria"], basis="observed").drop(columns=["difference", "ratio"])
    keys = ["method", "operating_point", "attribute", "criterion"]
    return pd.concat([table, rest], axis=1).merge(
        criteria[[*keys, "by_difference", "by_ratio", "verdict"]], on=keys
    )


def _moments(summary: pd.DataFrame) -> pd.DataFrame:
    """Groups compared by the mean and deviation of their scores, which the paper argues against."""
    rows = [
        (*key, a.group, b.group, a.mean, a.sd, b.mean, b.sd)
        for key, part in summary[summary.attribute.isin(USUAL)]
        .dropna()
        .groupby(["method", "attribute", "kind"], sort=False)
        for a, b in combinations(part.itertuples(), 2)
    ]
    names = ["method", "attribute", "kind", "group", "versus", "mean", "sd", "versus_mean", "versus_sd"]
    table = pd.DataFrame(rows, columns=names).astype(dict.fromkeys(names[5:], float))
    return table.assign(
        separation=(table["mean"] - table.versus_mean).abs() / np.hypot(table.sd, table.versus_sd)
    )


def _claim(source: str, claim: str, published: Any, verdict: str, **ours: Any) -> Claim:
    blank = {"value": np.nan, "low": np.nan, "high": np.nan, "detail": ""}
    return {"source": source, "claim": claim, "published": published, **blank, **ours, "verdict": verdict}


def _against(published: float, value: float, low: float, high: float, rounding: float) -> dict[str, Any]:
    """A published figure against our interval. One that also holds its half or double settles nothing."""
    covered = low - rounding <= published <= high + rounding
    sharp = low > published / 2 and high < published * 2
    verdict = UNTESTED if pd.isna(low) else NO if not covered else YES if sharp else OPEN
    return {"published": published, "verdict": verdict, "value": value, "low": low, "high": high}


def _all(parts: list[str]) -> str:
    return UNTESTED if not parts else NO if NO in parts else YES if set(parts) == {YES} else OPEN


def _cohort_claims(people: pd.DataFrame, labels: pd.DataFrame, images: float) -> Iterator[Claim]:
    def share(attribute: str, group: str) -> float:
        known = attribute in labels and (labels[attribute] != UNKNOWN).any()
        return (labels[attribute] == group).mean() if known else np.nan

    ages = people["age"].astype(float) if "age" in people else pd.Series(dtype=float)
    for claim, published, value, rounding in (
        ("Number of people", 60, len(people), 0),
        ("Number of images", 1440, images, 0),
        ("Share of men", 0.6, share("gender", "male"), 0.005),
        ("Share of Europeans", 0.9, share("region", "European"), 0.005),
        ("Mean age", 37.9, ages.mean() if ages.count() >= 3 else np.nan, 0.05),
        ("Third quartile of age", 46.5, ages.quantile(0.75) if ages.count() >= 3 else np.nan, 0.05),
    ):
        verdict = UNTESTED if pd.isna(value) else YES if abs(value - published) <= rounding + 1e-9 else NO
        yield _claim(
            "Figure 2", claim, published, verdict, value=value, detail="Describes the data; no interval."
        )


def _accuracy_claims(performance: pd.DataFrame) -> Iterator[Claim]:
    rows = performance.set_index("method").astype(float).reindex(METHODS)
    lbp, others = rows.loc["lbp"], rows.drop("lbp").dropna(subset="eer_low")
    worst = [
        YES if lbp.eer_low > r.eer_high else NO if lbp.eer_high < r.eer_low else OPEN
        for r in others.itertuples()
    ]
    ours = {"value": lbp.eer, "low": lbp.eer_low, "high": lbp.eer_high}
    detail = "EER of LBP, against " + (
        listing(f"{r.Index} {percent(r.eer)}" for r in others.itertuples()) or "none"
    )
    yield _claim(
        "Table 1",
        "LBP is the least accurate method",
        "yes",
        _all([] if pd.isna(lbp.eer_low) else worst),
        **ours,
        detail=detail,
    )
    for target, published in (("0.001", 0.89), ("0.01", 0.78)):
        value, low, high = (lbp[f"fnmr_at_fmr_{target}{end}"] for end in ("", "_low", "_high"))
        yield _claim(
            "Table 1",
            f"LBP's FIR (FNMR) at FGR (FMR) {target}",
            **_against(published, value, low, high, 0.005),
        )


def _oriented(table: pd.DataFrame, group: str, versus: str | None = None) -> pd.DataFrame:
    """The differentials that involve `group`, as its rate over the other's."""
    turned = table.assign(
        group=table.versus, versus=table.group, ratio=1 / table.ratio, low=1 / table.high, high=1 / table.low
    )
    rows = pd.concat([table, turned])
    return rows[(rows.group == group) & ((rows.versus == versus) if versus else (rows.versus != UNKNOWN))]


def _direction(rows: pd.DataFrame, higher: bool = True) -> dict[str, Any]:
    """Supported if corrected tests find differences, and only in the claimed direction."""
    rows = rows.dropna(subset="p_adjusted")
    if rows.empty:
        return {"published": "yes", "verdict": UNTESTED}
    agree, disagree = ((rows.alarm & ((rows.ratio > 1) == side)).sum() for side in (higher, not higher))
    verdict = YES if agree and not disagree else NO if disagree and not agree else OPEN
    if (rows.verdict == "equivalent").all() and not agree:
        verdict = NO
    row = rows.sort_values(["p_adjusted", "p_value"]).iloc[0]
    detail = (
        f"{agree} of {len(rows)} corrected tests agree and {disagree} disagree. The value is the clearest "
        f"ratio: {row.method}, {row.metric.upper()} of {row.group} over {row.versus}."
    )
    return {
        "published": "yes",
        "verdict": verdict,
        "value": row.ratio,
        "low": row.low,
        "high": row.high,
        "detail": detail,
    }


def _worse_claims(source: str, claim: str, rows: pd.DataFrame) -> Iterator[Claim]:
    """A group can do worse on one error and better on the other, so each is a claim of its own."""
    for metric in ("fnmr", "fmr"):
        yield _claim(source, f"{claim}: {TERMS[metric][1]}", **_direction(select(rows, metric=metric)))


def _criterion_claim(source: str, table: pd.DataFrame, criterion: str, stated: str) -> Claim:
    claim = f"{criterion.replace('_', ' ').capitalize()} {stated}"
    rows = table[table.criterion == criterion].dropna(subset="gap")
    if rows.empty:
        return _claim(source, claim, "yes", UNTESTED)
    cases = rows.drop_duplicates(["method", "attribute"])
    fails, holds = (cases.verdict == "fails").sum(), (cases.verdict == "holds").sum()
    failing = YES if fails else NO if holds == len(cases) else OPEN  # one failure is enough to fail
    verdict = failing if stated == "fails" else {YES: NO, NO: YES, OPEN: OPEN}[failing]
    row = rows.sort_values(["gap_low", "gap"]).iloc[-1]
    detail = (
        f"Of {len(cases)} methods and attributes, 95% intervals show it to fail in {fails} and to hold in "
        f"{holds}; the observed gaps are outside the band in {(cases.by_ratio == 'fails').sum()}. The value "
        f"is the clearest relative gap: {row.method}, {row.paper_term} by {row.attribute}."
    )
    return _claim(
        source, claim, "yes", verdict, value=row.gap, low=row.gap_low, high=row.gap_high, detail=detail
    )


def _width_claim(table: pd.DataFrame) -> Claim:
    claim = "Age and gender gaps exceed region gaps"
    gaps = table.dropna(subset="gap")
    if not set(USUAL) <= set(gaps.attribute):
        return _claim("Table 3", claim, "yes", UNTESTED)
    both = gaps[gaps.attribute != "region"].merge(
        select(gaps, attribute="region"), on=["method", "metric"], suffixes=("", "_region")
    )
    wider, narrower = (both.gap_low > both.gap_high_region).sum(), (both.gap_high < both.gap_low_region).sum()
    verdict = YES if wider and not narrower else NO if narrower and not wider else OPEN
    detail = (
        f"The value is the share of {len(both)} gaps that exceed region's; "
        f"{wider} are shown to be wider and {narrower} narrower."
    )
    return _claim("Table 3", claim, "yes", verdict, value=(both.gap > both.gap_region).mean(), detail=detail)


def _fairness_claims(tables: dict[str, pd.DataFrame], settings: AuditSettings) -> Iterator[Claim]:
    paper, table = settings.paper, tables["differentials"]
    strict, loose = (select(table, operating_point=p) for p in (paper.strict_point, paper.zfir_point))
    young, old = f"up to {paper.age_cut:g}", f"over {paper.age_cut:g}"
    for criterion, stated in zip(THREE_CRITERIA, ("fails", "fails", "holds"), strict=True):
        yield _criterion_claim("Table 2", tables["table2"], criterion, stated)
    for method, published in (("mc", 4.2118), ("pc", 1.988)):
        rows = _oriented(strict[(strict.method == method) & (strict.metric == "fmr")], "female", "male")
        times = rows[["ratio", "low", "high"]].to_numpy(float)[0] if len(rows) else np.full(3, np.nan)
        value, low, high = times - 1 if paper.gap_relative_to == "smaller" else 1 - 1 / times
        claim = f"Women's FGR (FMR) exceeds men's with {method.upper()}, as a relative gap"
        yield _claim("Table 2", claim, **_against(published, value, low, high, 0))
    yield from _worse_claims("Table 2", "Old people do worse than young", _oriented(strict, old, young))
    yield from _worse_claims(
        "Table 2", "Non-Europeans do worse than Europeans", _oriented(strict, "non-European", "European")
    )
    yield _criterion_claim(
        "Table 3", tables["table3"], "predictive_parity", paper.predictive_parity_near_zfir
    )
    yield _width_claim(tables["table3"])
    yield from _worse_claims("Table 3", "Old people do worse than young", _oriented(loose, old, young))
    yield from _worse_claims("Table 3", "Women do worse than men", _oriented(loose, "female", "male"))
    for claim, group, higher in (("Young men do best", young, False), ("Old men do worst", old, True)):
        rows = _oriented(
            strict[(strict.metric == "fnmr") & (strict.attribute == f"age{CROSS}gender")], f"{group}, male"
        )
        ours = _direction(rows, higher)
        if ours["verdict"] == YES and set(rows.versus[rows.alarm]) != set(rows.versus):
            ours["verdict"] = OPEN  # best or worst means against every other group
        yield _claim("Figure 3", claim, **ours)
    rows = tables.get("impossibility", pd.DataFrame(columns=["method"]))
    claim = "The three criteria cannot hold together"
    if len(rows := rows[rows.method.isin(table.method)]) and len(
        rows := rows[~rows.equal_base_rates].dropna(subset="relative")
    ):
        detail = (
            "The value is the smallest relative tolerance at which all three hold, over every method, "
            f"attribute and working threshold. As a difference it is {number(rows.absolute.min(), 2)}."
        )
        yield _claim(
            "Proposition 3.3.1",
            claim,
            "yes",
            YES if rows.conflict.all() else NO,
            value=rows.relative.min(),
            detail=detail,
        )
    else:
        yield _claim("Proposition 3.3.1", claim, "yes", UNTESTED)


def _ages(people: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Head counts by decade of age and gender, for Figure 2."""
    if "age" not in people or not people["age"].notna().any():
        return pd.DataFrame(columns=["decade", "gender", "subjects"])
    table = pd.DataFrame(
        {"decade": people["age"].astype(float) // 10 * 10, "gender": labels.get("gender", "all")}
    )
    return table.astype({"gender": str}).value_counts().sort_index().reset_index(name="subjects")


def paper_tables(
    tables: dict[str, pd.DataFrame],
    people: pd.DataFrame,
    labels: pd.DataFrame,
    images: float,
    settings: AuditSettings,
) -> dict[str, pd.DataFrame]:
    paper = settings.paper
    made = {
        "table1": _table1(tables["performance"], paper.zfir_point),
        "table2": _gap_table(tables, paper.strict_point, settings),
        "table3": _gap_table(tables, paper.zfir_point, settings),
        "score_moments": _moments(tables["score_summary"]),
        "ages": _ages(people, labels),
    }
    # The claims are about the paper's four methods, where any of them was run.
    theirs = tables | made
    if tables["performance"].method.isin(METHODS).any():
        theirs = {name: t[t.method.isin(METHODS)] if "method" in t else t for name, t in theirs.items()}
    claims = [
        *_cohort_claims(people, labels, images),
        *_accuracy_claims(tables["performance"]),
        *_fairness_claims(theirs, settings),
    ]
    columns = ["source", "claim", "published", "value", "low", "high", "verdict", "detail"]
    return made | {"claims": pd.DataFrame(claims, columns=columns)}
