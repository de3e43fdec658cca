"""Rows as plain arrays, and their assembly into tables. Many small DataFrames would be slow."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.evaluation.counting.groupings import Grouping
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference.intervals import Interval
from veinaudit.evaluation.inference.rates import Rate

Rows = dict[str, np.ndarray]

# Columns of whole numbers, which are floats until here so that they can be withheld.
COUNT_COLUMNS = (
    "development_genuine",
    "development_impostor",
    "doubtful",
    "doubtful_errors",
    "doubtful_subjects",
    "doubtful_trials",
    "errors",
    "failed_images",
    "false_matches",
    "false_non_matches",
    "genuine",
    "images",
    "impostor",
    "people_needed",
    "same_person_pairs",
    "subjects",
    "their_errors",
    "trials",
    "turned",
    "unscored_genuine",
    "unscored_impostor",
)


def rows(**columns: Any) -> Rows:
    """Rows from columns that broadcast against each other."""
    arrays = np.broadcast_arrays(*columns.values())
    return {name: array.ravel() for name, array in zip(columns, arrays, strict=True)}


def assemble(parts: Iterable[Rows]) -> pd.DataFrame:
    """One table from many rows. Methods may differ in their columns."""
    frames = []
    for names, run in groupby(parts, key=tuple):
        alike = list(run)
        frames.append(pd.DataFrame({name: np.concatenate([part[name] for part in alike]) for name in names}))
    table = pd.concat(frames, ignore_index=True)
    return table.astype({name: "Int64" for name in COUNT_COLUMNS if name in table})


def point_names(measured: Measured) -> np.ndarray:
    return np.array([str(point) for point in measured.settings.points], object)


def point_columns(measured: Measured) -> dict[str, Any]:
    """The operating points and their thresholds, along the last axis."""
    return {
        "operating_point": point_names(measured),
        "threshold": measured.trials.as_given(measured.thresholds),
    }


def group_columns(grouping: Grouping) -> dict[str, Any]:
    """The groups and their head counts, along the first of two axes."""
    return {
        "attribute": grouping.attribute,
        "group": grouping.labels[:, None],
        "subjects": grouping.sizes[:, None],
    }


def versus_columns(
    attribute: str, labels: np.ndarray, first: np.ndarray, second: np.ndarray
) -> dict[str, Any]:
    """Pairs of groups, along the first of two axes."""
    return {"attribute": attribute, "group": labels[first, None], "versus": labels[second, None]}


def limit_columns(name: str, estimate: Interval) -> dict[str, Any]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def rate_columns(rate: Rate) -> dict[str, Any]:
    return {"errors": rate.errors, "trials": rate.trials, **rate.interval()._asdict()}


def rounded(value: float) -> float:
    """To three significant digits, for a value that in full would identify a person or an image."""
    return float(f"{value:.3g}")


def where_defined(guide: np.ndarray, values: Any) -> np.ndarray:
    """`values`, withheld wherever `guide` is."""
    return np.where(np.isnan(guide), np.nan, values)
