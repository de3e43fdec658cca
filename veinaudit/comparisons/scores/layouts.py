"""From a file to a list with a row for each comparison, and a name for each column.

A new layout of list gets a branch in `read_list`.
"""

from dataclasses import replace

import pandas as pd

from veinaudit.comparisons.scores.columns import expected_header, has_usual_names
from veinaudit.comparisons.scores.formats import ScoreFormat
from veinaudit.comparisons.scores.labels import label_meaning
from veinaudit.datasets.numbers import is_number
from veinaudit.datasets.tables import Source, Table, read_table
from veinaudit.errors import InputError

BOB_COLUMNS = {
    4: ("reference_subject", "probe_subject", "probe_key", "score"),
    5: ("reference_subject", "reference_key", "probe_subject", "probe_key", "score"),
}
GLIMPSE = 10_000  # evenly spaced rows, from which a column's kind is judged


def read_list(source: Source, format: ScoreFormat) -> Table:
    """Its columns are still without names if nothing tells what they are."""
    table = read_table(source, expected_header(format))
    if table.has_header:
        return _unstacked(table) if _is_labelled_matrix(table, format) else table
    names = ("score",) if table.cells.shape[1] == 1 else _bob_columns(table)
    if not names:
        return table
    named = table.renamed(dict(zip(table.cells, names, strict=True)))
    layout = table.layout + (", as bob writes it" if len(names) > 1 else "")
    return replace(named, layout=layout, has_header=True)


def require_header(table: Table) -> None:
    if table.has_header:
        return
    sides = iter(("reference", "probe"))
    kinds = [_kind(cells) for _, cells in _glimpse(table).items()]
    guess = []
    for number, kind in enumerate(kinds, 1):
        name = next(sides, "") if kind == "name" else kind
        guess.append(name if name and name not in guess else f"other{number}")
    raise InputError(
        f"{table.name} has no header. Name its columns in their order, as in --columns {','.join(guess)}. "
        "If it is a matrix, give --samples."
    )


def is_bare_matrix(table: Table) -> bool:
    """Whether a table holds nothing but scores."""
    cells = table.cells
    if table.has_header or cells.shape[1] < 2:
        return False
    return len({_kind(column) for _, column in _glimpse(table).items()}) == 1 or cells.shape[1] > max(
        BOB_COLUMNS
    )


def _glimpse(table: Table) -> pd.DataFrame:
    return table.cells.iloc[:: len(table.cells) // GLIMPSE + 1]


def _kind(cells: pd.Series) -> str:
    """`label`, `score` or `name`. Whole numbers may be any of them, and are taken for names."""
    values = cells.unique()
    meanings = set(map(label_meaning, values))
    if len(values) <= 3 and {True, False} <= meanings:
        return "label"
    numbers = [value for value in values if is_number(value)]
    if 2 * len(numbers) > len(values) and not all(value.isdigit() for value in numbers):
        return "score"
    return "name"


def _bob_columns(table: Table) -> tuple[str, ...]:
    """bob's names, if the values bear them out: two columns of the same subjects, no labels, and a score."""
    names = BOB_COLUMNS.get(table.cells.shape[1], ())
    if not names or not ("spaces" in table.layout or "tabs" in table.layout):
        return ()
    cells = table.cells.set_axis(names, axis=1)
    kinds = {name: _kind(column) for name, column in _glimpse(table).set_axis(names, axis=1).items()}
    references, probes = (set(cells[f"{side}_subject"].unique()) for side in ("reference", "probe"))
    if references == probes:  # even if they are called 0 and 1
        kinds["reference_subject"] = kinds["probe_subject"] = "name"
    has_scores = kinds.pop("score") == "score" or all(map(is_number, cells["score"].head(GLIMPSE)))
    numbers_its_rows = len(references) == len(cells)
    fits = has_scores and set(kinds.values()) == {"name"} and references & probes and not numbers_its_rows
    return names if fits else ()


def _is_labelled_matrix(table: Table, format: ScoreFormat) -> bool:
    """Its rows and columns have names, with nothing in the corner, and its cells are numbers."""
    if list(table.unnamed) != ["column 1"] or format.reference or format.score or has_usual_names(table):
        return False
    return all(is_number(cell) or not cell for cell in table.cells.iloc[0])


def _unstacked(matrix: Table) -> Table:
    cells = matrix.cells
    rows, columns = cells.shape
    listed = pd.DataFrame(
        {
            "reference": matrix.unnamed["column 1"].repeat(columns).to_numpy(),
            "probe": list(matrix.headers.values()) * rows,
            "score": cells.stack().to_numpy(),
        },
        index=cells.index.repeat(columns),
        dtype="str",
    )
    headers = {"reference": "the rows' names", "probe": "the columns' names", "score": "the cells"}
    layout = f"a {rows:,} by {columns:,} matrix in {matrix.layout}, taken as a list"
    return Table(matrix.name, listed, headers, listed[[]], layout, has_header=True)
