"""Anybody's scores, read as trials.

A list goes through `layouts` (a file to a table), `columns` (what each column means), `sides` (who is
compared) and `rows` (which rows count, and as what). A matrix goes through `arrays` and `grids`.
"""

from collections.abc import Sequence

import numpy as np

from veinaudit.comparisons.scores.arrays import is_array, read_arrays, vectors_as_table
from veinaudit.comparisons.scores.formats import Inputs, ScoreFile, ScoreFormat
from veinaudit.comparisons.scores.grids import read_matrices
from veinaudit.comparisons.scores.layouts import is_bare_matrix, read_list
from veinaudit.comparisons.scores.lists import list_trials
from veinaudit.datasets.numbers import parse_numbers
from veinaudit.datasets.tables import Source, Table
from veinaudit.errors import Problem, refuse

__all__ = ["Inputs", "ScoreFile", "ScoreFormat", "read_scores"]


def read_scores(inputs: Inputs, format: ScoreFormat | None = None, keep: Sequence[str] = ()) -> ScoreFile:
    """Read a list or a matrix of scores.

    Parameters
    ----------
    inputs : Inputs
        The scores, and the tables that go with them.
    format : ScoreFormat, optional
        What the data cannot tell.
    keep : sequence of str, optional
        Attributes to use although they could single people out.

    Raises
    ------
    InputError
        If the scores cannot be read, or can be read in two ways. It names an option that settles it.
    """
    format = format or ScoreFormat()
    if is_array(inputs.scores):
        arrays, layout = read_arrays(inputs.scores, format.score)
        if any(len(array.shape) == 2 for array in arrays.values()):
            return read_matrices(
                {name: each.source for name, each in arrays.items()}, layout, inputs, format, keep
            )
    tables = [_table(source, format) for source in (inputs.scores, inputs.impostors) if source is not None]
    if inputs.samples is not None and is_bare_matrix(tables[0]):
        return read_matrices({"scores": _as_matrix(tables[0])}, tables[0].layout, inputs, format, keep)
    return list_trials(tables, inputs, format, keep)


def _table(source: Source | np.ndarray, format: ScoreFormat) -> Table:
    if is_array(source):
        return vectors_as_table(source)
    return read_list(source, format)


def _as_matrix(table: Table) -> np.ndarray:
    numbers = parse_numbers(table.cells.stack())
    rows = table.cells.index.repeat(table.cells.shape[1])[numbers.unreadable].unique()
    refuse(table.name, [Problem(row, "a cell is not a number") for row in rows])
    return numbers.values.reshape(table.cells.shape)
