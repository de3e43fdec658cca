"""Anybody's list of scores, read as trials.

`score_formats` turns the file into a table, and is where a new format goes. From that table,
`score_samples` finds who is compared, and `score_labels` which rows are genuine.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.score_formats import ScoreFormat as ScoreFormat
from veinaudit.comparisons.score_formats import read_score_table, score_columns
from veinaudit.comparisons.score_labels import find_genuine
from veinaudit.comparisons.score_samples import Comparisons, find_people, find_samples
from veinaudit.comparisons.trials import Trials, listed_trials
from veinaudit.datasets.tables import blank_cells, table_name, to_numbers
from veinaudit.errors import InputError, count, in_rows, refuse
from veinaudit.outcomes import Note

# All three are rules of thumb.
MAX_METHODS = 100  # more suggest that the column holds something else
MAX_REPEATED = 0.05  # the share of rows that repeat a pair of names, from which names are not samples
COPY_QUANTILE = 0.9  # of the genuine scores, which a sample against itself usually reaches


class ScoreFile(NamedTuple):
    """What a list of scores holds."""

    trials: dict[str, Trials]  # by method
    people: pd.DataFrame | None  # as in `People.table`, if the file has attributes
    notes: list[Note]


def read_scores(
    source: Path | pd.DataFrame, format: ScoreFormat | None = None, attributes: Sequence[str] = ()
) -> ScoreFile:
    """Read a list of comparisons and their scores.

    Parameters
    ----------
    source : Path or DataFrame
        A row for each comparison: any format of `read_table`, or columns separated by spaces.
    format : ScoreFormat, optional
        How to read it, if its columns do not have the usual names.
    attributes : sequence of str, optional
        Attributes in the file to use although they could single people out.

    Returns
    -------
    ScoreFile
        Each method's `trials`, the `people` if the file holds attributes, and `notes` for the report.

    Raises
    ------
    InputError
        If the file cannot be read, lacks a column or a subject, has a score that is text or infinite, or has
        labels or attributes that contradict its subjects.
    """
    format = format or ScoreFormat()
    file_name = table_name(source)
    table = read_score_table(source, format)
    comparisons, notes = find_samples(table, format, file_name)
    genuine = find_genuine(table, comparisons, file_name)
    if "label" not in table and "finger" not in comparisons.samples:
        text = "The scores come with no fingers or labels, so equal subjects are taken to mean genuine."
        notes.append(Note(text))
    people = find_people(table, comparisons, attributes, file_name)
    if people is not None:
        notes += people.notes

    methods = _method_of_rows(table, file_name)
    named = _names_are_samples(comparisons, methods, genuine)
    columns = score_columns(format)
    trials = {}
    for column in columns:
        scores = _parse_scores(table[column], file_name)
        suffix = column if len(columns) > 1 else ""
        for method in methods.unique():
            name = f"{method} {suffix}".strip(" ") or "matcher"
            rows = (methods == method).to_numpy()
            trials[name], copies = _method_trials(comparisons, rows, scores, genuine, named, format.distances)
            if copies:
                notes.append(Note(f"{name}: left out {count(copies, 'score')} of a sample against itself."))
    return ScoreFile(trials, None if people is None else people.table, notes)


def _method_of_rows(table: pd.DataFrame, file_name: str) -> pd.Series:
    if "method" not in table:
        return pd.Series("", table.index)
    methods = table["method"]
    distinct = methods.nunique()
    if distinct > 1:
        refuse(file_name, blank_cells(methods, "the method is blank"))
    if distinct > MAX_METHODS:
        raise InputError(
            f"{file_name} names {distinct:,} methods, and the limit is {MAX_METHODS}. "
            "Check its method column."
        )
    return methods


def _parse_scores(cells: pd.Series, file_name: str) -> np.ndarray:
    scores = to_numbers(cells, file_name)
    infinite = cells.index[np.isinf(scores)]
    refuse(file_name, in_rows(infinite, f"{cells.name} is infinite; leave it blank to count a failure"))
    return scores


def _names_are_samples(comparisons: Comparisons, methods: pd.Series, genuine: np.ndarray) -> bool:
    """Names are samples only if they tell the rows apart, and the fingers are known where they matter."""
    samples = comparisons.samples
    if "name" not in samples:
        return False
    if "finger" not in samples:
        other_finger = comparisons.same("subject") & ~genuine
        if other_finger.any():
            return False
    method, _ = pd.factorize(methods)
    pair = comparisons.reference * len(samples) + comparisons.probe
    repeated = pd.DataFrame({"method": method, "pair": pair}).duplicated()
    return bool(repeated.mean() < MAX_REPEATED)


def _method_trials(
    comparisons: Comparisons,
    rows: np.ndarray,
    scores: np.ndarray,
    genuine: np.ndarray,
    named: bool,
    distances: bool,
) -> tuple[Trials, int]:
    """The trials in the marked rows, and how many were left out as a sample against itself."""
    samples, reference, probe = comparisons
    same_name = rows & (reference == probe)
    copies = 0
    if named and same_name.any():
        # Each side may number its samples from 1, so equal names must also score as copies do.
        similarity = pd.Series(-scores if distances else scores)
        high_genuine = similarity[rows & genuine & ~same_name].quantile(COPY_QUANTILE)
        named = bool(similarity[same_name].median() >= high_genuine)
        if named:
            rows = rows & ~same_name
            copies = int(same_name.sum())
    chunk = (reference[rows], probe[rows], scores[rows], genuine[rows])
    return listed_trials(samples, chunk, has_samples=named, distances=distances), copies
