"""The results of coverage_study.py, as the Markdown tables of docs/coverage.md."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

FEWEST_RUNS = 100  # of a case that is judged alone
TYPICAL_SIZE = {"face-scores": "2000", "volunteers-64": "60", "demo": "60"}  # otherwise 120 people


def markdown(table: pd.DataFrame, show: Callable = "{:.1%}".format) -> str:
    cells = table.map(lambda value: "–" if pd.isna(value) or value == np.inf else show(value))
    lines = [f"| {name} | {' | '.join(row)} |" for name, row in cells.iterrows()]
    return "\n".join([f"| | {' | '.join(table.columns)} |", "|---|" + "--:|" * table.shape[1], *lines])


def by(results: pd.DataFrame, columns: str, how: str = "pooled") -> pd.DataFrame:
    """A row for each population. `pooled` weighs each case by its runs."""
    groups = results.assign(hits=results["value"] * results["size"]).groupby(
        ["population", columns], sort=False
    )
    values = groups["hits"].sum() / groups["size"].sum() if how == "pooled" else groups["value"].agg(how)
    return values.unstack().reindex(index=results["population"].unique(), columns=results[columns].unique())


def of(results: pd.DataFrame, ending: str) -> pd.DataFrame:
    chosen = results[results["measure"].str.endswith(ending)]
    return chosen.assign(measure=chosen["measure"].str.removesuffix(ending).str.strip())


def intervals(results: pd.DataFrame) -> Iterator[str]:
    covered = of(results, "covered")
    is_blind = covered["measure"].str.contains("no rare person")
    covered, blind = covered[~is_blind], covered[is_blind]
    yield "Coverage, worst case:"
    yield markdown(by(covered[covered["size"] >= FEWEST_RUNS], "measure", "min"))
    yield "Coverage, all cases together:"
    yield markdown(by(covered, "measure"))
    if len(blind):
        yield "Coverage with no rare person in the group, worst case:"
        yield markdown(by(blind[blind["size"] >= FEWEST_RUNS // 2], "measure", "min"))
        yield "The same, all cases together:"
        yield markdown(by(blind, "measure"))
    widths = of(results, "width")
    widths = widths[widths["people"] == widths["population"].map(TYPICAL_SIZE).fillna("120")]
    widths = widths[widths["case"].isin(["fmr=0.01 worse", "fmr=0.01 fair", "eer", "fnmr_at_fmr_0.01"])]
    yield "Width:"
    yield markdown(by(widths, "measure", "median"), "{:.3g}".format)


def groups(results: pd.DataFrame) -> Iterator[str]:
    yield from intervals(results)
    yield "False alarms:"
    yield markdown(by(of(results, "false alarms"), "people"))
    for case, rows in of(results, "power").groupby("case"):
        yield f"Power ({case}):"
        yield markdown(by(rows, "people"), "{:.0%}".format)


def paired_or_adjusted(results: pd.DataFrame) -> Iterator[str]:
    for measure, rows in results.groupby("measure"):
        for columns in ("people", "case"):
            yield f"{measure.capitalize()}, by {columns}:"
            yield markdown(by(rows, columns))
        single = rows["value"][rows["size"] >= FEWEST_RUNS]
        yield f"Single cases run from {single.min():.1%} to {single.max():.1%}."


def plan(results: pd.DataFrame) -> Iterator[str]:
    yield results.pivot(index=["population", "people"], columns="measure", values="value").to_string()


SUMMARIES = {
    "accuracy": intervals,
    "groups": groups,
    "paired": paired_or_adjusted,
    "adjusted": paired_or_adjusted,
    "plan": plan,
}
