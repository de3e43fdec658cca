"""The claims in the paper's prose, put to this data.

A new claim goes in the function for its table or figure, with a rule from `judging` and any value from
`published`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.config.audit import PaperReadings
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import CROSS, UNKNOWN
from veinaudit.evaluation.prose.conflict import SCALE_NAMES
from veinaudit.evaluation.prose.wording import select
from veinaudit.replication import judging, published
from veinaudit.replication.judging import Judgement
from veinaudit.replication.published import Published
from veinaudit.replication.tables import WITH_LIMITS, relative_gap

COLUMNS = ["source", "claim", "published", "value", "low", "high", "verdict", "detail"]


class Claim(NamedTuple):
    text: str
    judgement: Judgement
    published: float | str = "yes"  # the paper's figure, if it gives one


def claims_table(
    tables: dict[str, pd.DataFrame],
    people: pd.DataFrame,
    labels: pd.DataFrame,
    images: float,
    readings: PaperReadings,
) -> pd.DataFrame:
    """A row for each claim, with its verdict.

    Parameters
    ----------
    tables : dict of DataFrame
        The audit's tables and the paper's.
    people, labels : DataFrame
        Everybody's attributes as given, and their groups.
    images : float
        How many there are, or NaN.
    readings : PaperReadings
    """
    tables = _of_paper_methods(tables)
    strict = select(tables["differentials"], operating_point=readings.strict_point)
    near_zfir = select(tables["differentials"], operating_point=readings.zfir_point)
    sources = {
        "Figure 2": _figure2(people, labels, images),
        "Table 1": _table1(tables["performance"], tables.get("ranking")),
        "Table 2": _table2(tables["table2"], strict, readings),
        "Table 3": _table3(tables["table3"], near_zfir, readings),
        "Figure 3": _figure3(strict, readings),
        "Proposition 3.3.1": _proposition(tables),
    }
    rows = [_row(source, claim) for source, claims in sources.items() for claim in claims]
    return pd.DataFrame(rows, columns=COLUMNS)


def _figure2(people: pd.DataFrame, labels: pd.DataFrame, images: float) -> Iterator[Claim]:
    ages = _publishable_ages(people)
    men = _share(labels, "gender", "male")
    europeans = _share(labels, "region", "European")
    yield _description("Number of people", published.PEOPLE, len(people))
    yield _description("Number of images", published.IMAGES, images)
    yield _description("Share of men", published.SHARE_OF_MEN, men)
    yield _description("Share of Europeans", published.SHARE_OF_EUROPEANS, europeans)
    yield _description("Mean age", published.MEAN_AGE, ages.mean())
    yield _description("Third quartile of age", published.THIRD_QUARTILE_OF_AGE, ages.quantile(0.75))


def _table1(performance: pd.DataFrame, ranking: pd.DataFrame | None) -> Iterator[Claim]:
    by_method = performance.set_index("method").astype(float)
    by_method = by_method.reindex(published.METHODS)  # NaN for those that were not run
    yield Claim("LBP is the least accurate method", judging.least_accurate(by_method, ranking, "lbp"))
    for point, fnmr in published.LBP_FNMR.items():
        columns = [f"fnmr_at_{point.suffix}{end}" for end in WITH_LIMITS]
        judgement = judging.estimate_agrees(fnmr, *by_method.loc["lbp", columns])
        yield Claim(f"LBP's FIR (FNMR) at FGR (FMR) {point.target}", judgement, fnmr.value)


def _table2(gaps: pd.DataFrame, differentials: pd.DataFrame, readings: PaperReadings) -> Iterator[Claim]:
    yield _criterion(gaps, "equalised_odds", "fails")
    yield _criterion(gaps, "statistical_parity", "fails")
    yield _criterion(gaps, "predictive_parity", "holds")
    women = _ratios(differentials, "female", "male")
    for method, gap in published.WOMENS_FMR_GAP.items():
        yield _womens_fmr_gap(women, method, gap, readings)
    old = _ratios(differentials, _old(readings), _young(readings))
    yield from _does_worse("Old people do worse than young", old)
    non_europeans = _ratios(differentials, "non-European", "European")
    yield from _does_worse("Non-Europeans do worse than Europeans", non_europeans)


def _table3(gaps: pd.DataFrame, differentials: pd.DataFrame, readings: PaperReadings) -> Iterator[Claim]:
    yield _criterion(gaps, "predictive_parity", readings.predictive_parity_near_zfir)
    yield Claim("Age and gender gaps exceed region gaps", judging.gaps_exceed_regions(gaps))
    old = _ratios(differentials, _old(readings), _young(readings))
    yield from _does_worse("Old people do worse than young", old)
    women = _ratios(differentials, "female", "male")
    yield from _does_worse("Women do worse than men", women)


def _figure3(differentials: pd.DataFrame, readings: PaperReadings) -> Iterator[Claim]:
    fnmr = select(differentials, metric="fnmr", attribute=f"age{CROSS}gender")
    young_men = _ratios(fnmr, f"{_young(readings)}, male")
    yield Claim("Young men do best", judging.rate_is_extreme(young_men, highest=False))
    old_men = _ratios(fnmr, f"{_old(readings)}, male")
    yield Claim("Old men do worst", judging.rate_is_extreme(old_men, highest=True))


def _proposition(tables: dict[str, pd.DataFrame]) -> Iterator[Claim]:
    """The paper defines the criteria by differences and reports relative gaps, so each scale is judged."""
    compared = list(tables["differentials"].method.unique())
    for scale, name in SCALE_NAMES.items():
        judgement = judging.UNTESTED
        if "impossibility" in tables:
            judgement = judging.criteria_conflict(select(tables["impossibility"], method=compared), scale)
        yield Claim(f"The three criteria cannot hold together, as {name}", judgement)


def _description(text: str, figure: Published, value: float) -> Claim:
    return Claim(text, judging.description_agrees(figure, value), figure.value)


def _criterion(gaps: pd.DataFrame, criterion: str, stated: str) -> Claim:
    name = criterion.replace("_", " ").capitalize()
    return Claim(f"{name} {stated}", judging.criterion_is(gaps, criterion, stated))


def _womens_fmr_gap(women: pd.DataFrame, method: str, gap: Published, readings: PaperReadings) -> Claim:
    rows = select(women, method=method, metric="fmr")
    judgement = judging.UNTESTED
    if not rows.empty:
        ratio = rows[["ratio", "low", "high"]].to_numpy(float)[0]
        judgement = judging.estimate_agrees(gap, *relative_gap(ratio, readings))
    text = f"Women's FGR (FMR) exceeds men's with {method.upper()}, as a relative gap"
    return Claim(text, judgement, gap.value)


def _does_worse(text: str, ratios: pd.DataFrame) -> Iterator[Claim]:
    """A group can do worse on one error and better on the other, so each is a claim of its own."""
    for metric in ("fnmr", "fmr"):
        judgement = judging.rate_differs(select(ratios, metric=metric), higher=True)
        yield Claim(f"{text}: {published.TERMS[metric]}", judgement)


def _of_paper_methods(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The claims are about the paper's four methods, or about every method if none of those was run."""
    if not tables["performance"].method.isin(published.METHODS).any():
        return tables
    return {
        name: select(table, method=published.METHODS) for name, table in tables.items() if "method" in table
    }


def _ratios(differentials: pd.DataFrame, group: str, versus: str | None = None) -> pd.DataFrame:
    """The differentials as the rate of `group` over that of `versus`, or of any other stated group."""
    turned = differentials.assign(
        group=differentials.versus,
        versus=differentials.group,
        ratio=1 / differentials.ratio,
        low=1 / differentials.high,
        high=1 / differentials.low,
    )
    ratios = select(pd.concat([differentials, turned]), group=group)
    if versus is None:
        return ratios[ratios.versus != UNKNOWN]
    return select(ratios, versus=versus)


def _young(readings: PaperReadings) -> str:
    return f"up to {readings.age_cut:g}"


def _old(readings: PaperReadings) -> str:
    return f"over {readings.age_cut:g}"


def _publishable_ages(people: pd.DataFrame) -> pd.Series:
    """Empty if so few are known that their average would describe a person."""
    if "age" not in people or people["age"].count() < MIN_PEOPLE:
        return pd.Series(dtype=float)
    return people["age"].astype(float)


def _share(labels: pd.DataFrame, attribute: str, group: str) -> float:
    """NaN if no published group has that name."""
    if attribute not in labels or not (labels[attribute] == group).any():
        return np.nan
    return (labels[attribute] == group).mean()


def _row(source: str, claim: Claim) -> dict[str, object]:
    row = claim.judgement._asdict()
    row.update(source=source, claim=claim.text, published=claim.published)
    row["verdict"] = claim.judgement.verdict.value
    return row
