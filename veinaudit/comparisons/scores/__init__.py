"""Anybody's scores, read as trials.

A list goes through `layouts` (a row for each pair), `columns` (what each column means), `sides`
(who is compared), `doubts` (what to refuse) and `rows` (which rows count).
A matrix goes through `arrays` and `grids`.
"""

from collections.abc import Sequence

from veinaudit.comparisons.scores.arrays import is_array, read_arrays, vectors_as_table
from veinaudit.comparisons.scores.columns import expected_header
from veinaudit.comparisons.scores.formats import Inputs, ScoreFile, ScoreFormat
from veinaudit.comparisons.scores.grids import read_matrices
from veinaudit.comparisons.scores.layouts import as_list, as_matrix
from veinaudit.comparisons.scores.lists import list_trials
from veinaudit.datasets.tables import read_table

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
        if matrices := {name: each.source for name, each in arrays.items() if len(each.shape) == 2}:
            return read_matrices(matrices, layout, inputs, format, keep)
    tables = [
        vectors_as_table(source) if is_array(source) else read_table(source, expected_header(format))
        for source in (inputs.scores, inputs.impostors)
        if source is not None
    ]
    if inputs.samples is not None and (matrix := as_matrix(tables[0])) is not None:
        return read_matrices({"scores": matrix}, tables[0].layout, inputs, format, keep)
    return list_trials([as_list(table, format) for table in tables], inputs, format, keep)
