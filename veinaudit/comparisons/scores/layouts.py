"""From a table to a list with a row for each comparison, or to a matrix. A new layout gets a branch here."""

from dataclasses import replace

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import Direction, direction_of_matrix
from veinaudit.comparisons.scores.arrays import kinds_of_vectors
from veinaudit.comparisons.scores.columns import has_usual_names
from veinaudit.comparisons.scores.formats import ScoreFormat
from veinaudit.comparisons.scores.guesses import BOB_COLUMNS, bob_columns, glimpse, kind
from veinaudit.datasets.numbers import is_number, parse_numbers
from veinaudit.datasets.tables import Table
from veinaudit.errors import Problem, refuse


def as_list(table: Table, format: ScoreFormat) -> Table:
    """Its columns are still without names if nothing tells what they are."""
    cells = table.cells
    if format.columns or format.score or format.reference:
        return table
    if kinds := kinds_of_vectors(list(cells)):
        by_kind = [
            pd.DataFrame({"label": label, "score": cells[name]}, dtype="str") for name, label in kinds.items()
        ]
        return _relaid(table, pd.concat(by_kind).query("score != ''"), "with a column for each kind")
    if cells.shape[1] == 1:
        return _one_column(table)
    if table.has_header:
        return _unstacked(table) if _has_corner(table) and _is_all_numbers(table) else table
    if len(cells) == 1 and _is_all_numbers(table):
        return _relaid(table, pd.DataFrame({"score": cells.stack().droplevel(1)}), "all in one row")
    if names := bob_columns(table):
        named = table.renamed(dict(zip(cells, names, strict=True)))
        return replace(named, layout=f"{table.layout}, as bob writes it", has_header=True)
    return table


def as_matrix(table: Table) -> np.ndarray | None:
    """Its numbers, if it holds nothing but scores. pandas and R add a count of the rows and columns."""
    cells = table.cells
    if cells.shape[1] < 2:
        return None
    if table.has_header:
        counts = [
            [f"{prefix}{start + place}" for place in range(cells.shape[1])]
            for prefix in ("", "v")
            for start in (0, 1)
        ]
        if list(cells) not in counts:
            return None
    elif list(cells.iloc[0]) == [str(place) for place in range(cells.shape[1])]:
        return _numbers(table)[1:]
    elif (
        cells.shape[1] <= max(BOB_COLUMNS) and len({kind(column) for _, column in glimpse(table).items()}) > 1
    ):
        return None
    return _numbers(table)


def _numbers(table: Table) -> np.ndarray:
    numbers = parse_numbers(table.cells.stack())
    rows = table.cells.index.repeat(table.cells.shape[1])[numbers.unreadable].unique()
    refuse(table.name, [Problem(row, "a cell is not a number") for row in rows])
    return numbers.values.reshape(table.cells.shape)


def _one_column(table: Table) -> Table:
    """pandas heads a column of scores with a 0, which is then the only whole number in it."""
    [(name, cells)] = table.cells.items()
    named = replace(table.renamed({name: "score"}), has_header=True)
    if not table.has_header and cells.iloc[0] == "0" and cells.str.isdigit().sum() == 1 < len(cells):
        return replace(named, cells=named.cells.iloc[1:], layout="text in one column, with the header 0")
    return named


def _has_corner(table: Table) -> bool:
    """Whether its rows have names as its columns do, with nothing in the corner."""
    return list(table.unnamed) == ["column 1"] and not has_usual_names(table)


def _is_all_numbers(table: Table) -> bool:
    return all(is_number(cell) or not cell for cell in table.cells.iloc[0])


def _unstacked(matrix: Table) -> Table:
    references, probes = matrix.unnamed["column 1"].to_numpy(), np.array(list(matrix.headers.values()))
    rows, columns = np.indices(matrix.cells.shape).reshape(2, -1)
    listed = pd.DataFrame(
        {"reference": references[rows], "probe": probes[columns], "score": matrix.cells.stack().to_numpy()},
        index=matrix.cells.index[rows],
        dtype="str",
    )
    form = f"a {len(references):,} by {len(probes):,} matrix"
    if list(references) == list(probes) and (direction := direction_of_matrix(_numbers(matrix))).symmetric:
        listed = listed[rows <= columns if direction is Direction.UPPER else rows >= columns]
        form = f"the {direction.value} triangle of {form}"
    return _relaid(matrix, listed, f"from {form}")


def _relaid(table: Table, cells: pd.DataFrame, how: str) -> Table:
    """The names of the old columns may be people's, so they are not kept."""
    return Table(table.name, cells, {name: name for name in cells}, cells[[]], f"{table.layout}, {how}", True)
