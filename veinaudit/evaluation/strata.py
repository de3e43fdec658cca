"""The strata that gaps are adjusted for: sets of pairs that are alike in one column."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.config.audit import AuditSettings
from veinaudit.datasets.attributes import are_paths
from veinaudit.datasets.headers import column_name
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import UNKNOWN, as_numbers, groups_of_values, range_labels, spellings

QUALITY = "quality"  # runs on images adjust for it unasked
MEASURES = (QUALITY, "sharpness", "contrast", "saturation")
MIXED = "samples differ"  # the stratum of a pair whose samples differ in a category
MAX_CATEGORIES = 50
# A gap that is left within the ranges of a number must shrink faster than the noise does. So their count is
# the cube root of the number of values, within these limits.
RANGES = (4, 12)
CUT_DIGITS = 3  # of the column's spread. A cut in full would be one person's value.


class Strata(NamedTuple):
    column: str
    labels: np.ndarray  # of the strata as they are reported
    reported: np.ndarray  # for each stratum, the label that it is reported under
    level: np.ndarray  # of each sample; or of each listed pair, if there is no `of_levels`
    of_levels: np.ndarray | None  # [level, level]: the stratum of a pair with these two samples
    cuts: tuple[float, ...]  # between the first labels, if those are ranges
    of_people: np.ndarray | None = None  # each person's label, if the column is theirs

    def coarser(self, label: int) -> "Strata | None":
        """With that range reported together with a neighbour. None if it is no range, or one of two."""
        if len(self.cuts) < 2 or label > len(self.cuts):
            return None
        gone = max(label - 1, 0)
        cuts = self.cuts[:gone] + self.cuts[gone + 1 :]
        labels = np.array([*range_labels(cuts), *self.labels[len(self.cuts) + 1 :]], object)
        of_people = None if self.of_people is None else self.of_people - (self.of_people > gone)
        reported = self.reported - (self.reported > gone)
        return self._replace(labels=labels, reported=reported, cuts=cuts, of_people=of_people)


def find_strata(trials: Trials, people: pd.DataFrame, settings: AuditSettings) -> list[Strata]:
    """For each column to adjust for. `people` follows `trials.subjects`."""
    of_samples = _samples_columns(trials)
    names = list(settings.adjust_for)
    if trials.captures is not None and trials.captures[QUALITY].notna().any():
        names.append(QUALITY)
    found = {}
    for name in names:
        table, column = _find_column(name, people, of_samples, trials.pair_columns)
        values = table[column].reset_index(drop=True)
        taking_part = trials.person != ABSENT if table is of_samples else np.ones(len(values), bool)
        levels, cuts = _levels(values[taking_part], _cuts(settings, column))
        if name in settings.adjust_for:
            _refuse_constant(levels, column)
        level = levels.cat.codes.reindex(values.index, fill_value=0).to_numpy()
        labels = levels.cat.categories.to_numpy(object)
        if table is trials.pair_columns:
            found[column] = Strata(column, labels, np.arange(len(labels)), level, None, cuts)
            continue
        labels, reported, of_levels = _of_two_samples(labels, is_ordered=bool(cuts))
        if table is people:
            found[column] = Strata(column, labels, reported, level[trials.person], of_levels, cuts, level)
        else:
            found[column] = Strata(column, labels, reported, level, of_levels, cuts)
    return list(found.values())


def check_columns(settings: AuditSettings, *tables: pd.DataFrame) -> None:
    """Refuse a column that cannot be adjusted for, before any image has been measured."""
    for name in settings.adjust_for:
        table, column = _find_column(name, *tables, pd.DataFrame(columns=MEASURES))
        if len(table):
            levels, _ = _levels(table[column], _cuts(settings, column))
            _refuse_constant(levels, column)


def _refuse_constant(levels: pd.Series, column: str) -> None:
    if levels[levels != UNKNOWN].nunique() < 2:
        raise InputError(f"Cannot adjust for {column!r}: it does not have two different values.")


def _cuts(settings: AuditSettings, column: str) -> tuple[float, ...] | None:
    return next(
        (cuts for name, cuts in settings.cuts.items() if column_name(column) in spellings(name)), None
    )


def _samples_columns(trials: Trials) -> pd.DataFrame:
    """The user's own columns come before what was measured, where two have one name."""
    measured = pd.DataFrame() if trials.captures is None else trials.captures[list(MEASURES)]
    table = pd.concat([trials.sample_columns, trials.sample_labels, measured], axis=1)
    return table.loc[:, ~table.columns.duplicated()]


def _find_column(name: str, *tables: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The first table that has the column, and its name there."""
    for spelling in spellings(name):
        for table in tables:
            for column in table:
                if column_name(str(column)) == spelling:
                    return table, column
    known = ", ".join(str(column) for table in tables for column in table) or "none"
    raise InputError(
        f"There is no column {name!r} to adjust for, or it is empty. Columns of the people, samples and "
        f"pairs include: {known}."
    )


def _levels(values: pd.Series, cuts: tuple[float, ...] | None) -> tuple[pd.Series, tuple[float, ...]]:
    """Categories, and if they are ranges of a number, the cuts between those that occur."""
    values = values.mask(values == "")
    numbers, unreadable = as_numbers(values)
    if cuts is None and not unreadable.any() and values.nunique() > max(RANGES):
        cuts = _even_cuts(numbers[np.isfinite(numbers)])
    levels = groups_of_values(values, cuts, {})
    if levels.nunique() > MAX_CATEGORIES or are_paths(levels.cat.categories):
        needs = f"it needs numbers, or up to {MAX_CATEGORIES} categories"
        example = f" {values[unreadable].iloc[0]!r} is no number." if unreadable.any() else ""
        raise InputError(f"Cannot adjust for {values.name!r}: {needs}.{example}")
    if not cuts:
        return levels, ()
    occurring = np.isin(range_labels(cuts), levels.cat.categories)
    return levels, tuple(np.array([*cuts, np.inf])[occurring][:-1])


def _even_cuts(numbers: np.ndarray) -> tuple[float, ...] | None:
    if not len(numbers) or numbers.min() == numbers.max():
        return None
    ranges = np.clip(round(np.cbrt(len(numbers))), *RANGES)
    cuts = np.quantile(numbers, np.arange(1, ranges) / ranges, method="inverted_cdf")
    spread = np.ptp(cuts) or np.ptp(numbers)
    decimals = CUT_DIGITS - 1 - int(np.floor(np.log10(spread)))
    return tuple(np.unique(cuts.round(decimals)))


def _of_two_samples(levels: np.ndarray, is_ordered: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `labels`, `reported` and `of_levels` of the strata.

    Both ranges of a number make the stratum, as both samples bear on a score. It is reported by the lower.
    """
    first, second = np.indices((len(levels), len(levels)))
    lower, higher = np.minimum(first, second), np.maximum(first, second)
    label = levels[lower] if is_ordered else np.where(first == second, levels[lower], MIXED)
    label = np.where(levels[higher] == UNKNOWN, UNKNOWN, label).ravel()
    labels = pd.Index([*levels, MIXED]).unique()
    place = labels.get_indexer(label)
    key = (lower * len(levels) + higher).ravel() if is_ordered else place
    _, example, stratum = np.unique(key, return_index=True, return_inverse=True)
    return labels.to_numpy(object), place[example], stratum.reshape(first.shape)
