"""The scores, labels and methods in a list's rows, once its spoofs are set apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.scores.columns import Meaning
from veinaudit.comparisons.scores.formats import ScoreFormat
from veinaudit.datasets.headers import column_name
from veinaudit.datasets.labels import loose_text
from veinaudit.datasets.numbers import parse_numbers
from veinaudit.datasets.samples import synthetic_marks
from veinaudit.datasets.spoofs import BONA_FIDE, find_spoofs
from veinaudit.datasets.tables import Table, blank_cells
from veinaudit.errors import InputError, Problem, in_rows, refuse

MAX_METHODS = 100  # more suggest that the column holds something else
MARKS = {"point": ".", "comma": ",", None: None}


class ListedMethod(NamedTuple):
    name: str
    rows: int  # in the file
    spoofs: int


@dataclass(frozen=True)
class Values:
    name: str  # the file's, for messages
    cells: pd.DataFrame  # without the spoofs
    scores: dict[str, np.ndarray]  # by column
    labels: pd.Series | None
    others: pd.DataFrame  # the columns that have no meaning yet
    methods: pd.Series  # of all rows
    spoofs: np.ndarray
    synthetic: bool
    roles: dict[str, str]

    def by_method(self) -> Iterator[tuple[ListedMethod, np.ndarray, np.ndarray]]:
        """Each method, its rows among `cells`, and the column of scores that it has them from."""
        for column, scores in self.scores.items():
            suffix = column if len(self.scores) > 1 else ""
            for method in self.methods[~self.spoofs].unique():
                rows = (self.methods == method).to_numpy()
                name = f"{method} {suffix}".strip(" ") or "matcher"
                listed = ListedMethod(name, int(rows.sum()), int(rows[self.spoofs].sum()))
                yield listed, rows[~self.spoofs], scores


def read_values(tables: list[Table], meaning: Meaning, format: ScoreFormat, keep: Sequence[str]) -> Values:
    """`tables` is the list, or its genuine and its impostor part."""
    name = " and ".join(table.name for table in tables)
    if any(list(table.cells) != list(tables[0].cells) for table in tables):
        raise InputError(f"{name} must have the same columns.")
    cells = pd.concat([table.cells for table in tables])
    roles = dict.fromkeys(meaning.scores, "score")
    labels = None
    if len(tables) > 1:
        labels = pd.Series(np.repeat(["1", "0"], [len(table.cells) for table in tables]), cells.index, "str")
    elif meaning.label:
        labels = cells[meaning.label]
        roles[meaning.label] = "label"
    methods = pd.Series("", cells.index, "str")
    if meaning.method:
        methods = _checked_methods(cells[meaning.method], name)
        roles[meaning.method] = "method"

    asked = [
        name for side in meaning.sides.values() for each in keep for name in side.get(column_name(each), [])
    ]
    spoofs, attacks = find_spoofs(
        cells.drop(columns=[*meaning.scores, meaning.method, *asked], errors="ignore")
    )
    if spoofs.all():
        raise InputError(f"Every row of {name} is marked as a spoof, by the column {attacks[0]!r}.")
    marks = synthetic_marks(cells)
    subjects = [name for side in meaning.sides.values() for name in side.get("subject", [])]
    extra = dict.fromkeys(attacks, "spoof mark") | dict.fromkeys(marks, "synthetic mark")
    roles = {column: role for column, role in extra.items() if column not in subjects} | roles
    parts = np.split(~spoofs, [len(tables[0].cells)])
    scores = {}
    for column in meaning.scores:  # each file may have a decimal mark of its own
        by_file = [
            _parse_scores(table.cells[column][live], table.name, format)
            for table, live in zip(tables, parts, strict=False)
        ]
        scores[column] = np.concatenate(by_file)
    if spoofs.any():
        cells = cells[~spoofs]
        labels = None if labels is None else labels[~spoofs]
    if labels is not None and {loose_text(label) for label in labels.unique()} <= set(BONA_FIDE):
        labels = None  # it only tells spoofs from the rest
    return Values(
        name=name,
        cells=cells,
        scores=scores,
        labels=labels,
        others=cells[[column for column in meaning.others if column not in roles]],
        methods=methods,
        spoofs=spoofs,
        synthetic=bool(marks),
        roles=roles,
    )


def _checked_methods(methods: pd.Series, name: str) -> pd.Series:
    distinct = methods.nunique()
    if distinct > 1:
        refuse(name, blank_cells(methods, "the method is blank"))
    if distinct > MAX_METHODS:
        raise InputError(
            f"{name} names {distinct:,} methods, and the limit is {MAX_METHODS}. Check its method column."
        )
    return methods


def _parse_scores(cells: pd.Series, name: str, format: ScoreFormat) -> np.ndarray:
    """NaN is a failure."""
    if format.failed_score:
        cells = cells.mask(cells.isin(format.failed_score), "")
    scores, unreadable, doubtful, _ = parse_numbers(cells, MARKS[format.decimal])
    if doubtful.any():
        cell = cells[doubtful].iloc[0]
        decimal, other = ("comma", "point") if "," in cell else ("point", "comma")
        row = cells.index[doubtful][0]
        raise InputError(
            f"In {name}, the {decimal} in {cells.name} {cell!r} (row {row}) is unclear.\n"
            f"  If it marks thousands, add --decimal {other}\n"
            f"  If it is the decimal mark, add --decimal {decimal}"
        )
    scores[np.isin(scores, format.failure_codes)] = np.nan
    advice = "if it marks a failure, add --failed-score"
    problems = [
        Problem(row, f"{cells.name} {cell!r} is not a number; {advice} {cell!r}")
        for row, cell in cells[unreadable].items()
    ]
    for value in (np.inf, -np.inf):
        problems += in_rows(cells.index[scores == value], f"{cells.name} is infinite; {advice} {value}")
    refuse(name, problems)
    return scores
