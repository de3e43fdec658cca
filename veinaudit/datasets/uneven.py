"""Rows of text with more or fewer cells than their table."""

import re

import pandas as pd

from veinaudit.datasets.headers import Header, column_name
from veinaudit.datasets.numbers import is_number
from veinaudit.errors import InputError, Problem, describe_problems, in_rows, refuse

Rows = dict[int, list[str]]  # cells by row number, from 1

JUDGED_ROWS = 1000
FREE_TEXT = re.compile(
    r"(^|_)(name|comments?|notes?|remarks?)$"
)  # a last column that may take in a separator


def fit_rows(cells: pd.DataFrame, uneven: Rows) -> pd.DataFrame:
    """The table with the rows in their places, padded or cut to its width."""
    if not uneven:
        return cells
    width = cells.shape[1]
    fitted = [(row + [""] * width)[:width] for row in uneven.values()]
    inserted = pd.DataFrame(fitted, index=list(uneven), dtype="str")
    return pd.concat([cells, inserted]).sort_index()


def refuse_long_rows(cells: pd.DataFrame, uneven: Rows, width: int, separator: str, name: str) -> None:
    """Blank cells beyond the header's `width` do no harm."""
    rows = {number for number, row in uneven.items() if "".join(row[width:]).strip()}
    for _, surplus in cells.iloc[:, width:].items():
        rows.update(surplus.index[surplus.str.strip() != ""])
    cause = f"more cells than the first row's {width}; a cell that holds {separator!r} needs quotes"
    refuse(name, in_rows(rows, cause))


def is_free_text(header: str) -> bool:
    return FREE_TEXT.search(column_name(header)) is not None


def check_uneven_rows(
    cells: pd.DataFrame, uneven: Rows, header: Header, separator: str, name: str
) -> list[str]:
    """Without quotes, a cell may hold the separator, and spaces cannot show a blank one.

    Either is taken to be at the row's end, and refused if the cells would be more like their columns'
    others with it anywhere else. Gives the header, without the names of columns that stay unclear.
    """
    even = cells.head(JUDGED_ROWS)
    seen = [set(map(_kind, column)) - {""} for _, column in even.items()]

    def likeness(column: int) -> int:
        rows = (_evened(row, header.width, column) for row in list(uneven.values())[:JUDGED_ROWS])
        return sum(_kind(cell) in kinds for row in rows for cell, kinds in zip(row, seen, strict=True))

    likenesses = [likeness(column) for column in range(header.width)]
    if header.names is not None and any(seen) and likenesses[-1] == max(likenesses):
        # Where most rows lack the last cell, one that has it may as well have two words in the cell before.
        short = [row for row in uneven.values() if len(row) == header.width - 1]
        is_unclear = (
            separator == " " and len(short) > len(cells) and seen[-2] - {_kind(row[-1]) for row in short}
        )
        return [*header.names[:-2], "", ""] if is_unclear else header.names
    advice = f"put quotes round a cell that is blank or holds {separator!r}"
    problems = [
        Problem(number, f"{len(row)} columns, not {header.width}; {advice}") for number, row in uneven.items()
    ]
    raise InputError(describe_problems(name, problems))


def _kind(cell: str) -> str:
    return "0" if is_number(cell) else cell


def _evened(row: list[str], width: int, column: int) -> list[str]:
    """The row, if this column held its surplus words, or the first of its blanks."""
    surplus = len(row) - width
    if surplus < 0:
        return [*row[:column], *[""] * -surplus, *row[column:]]
    return [*row[:column], " ".join(row[column : column + surplus + 1]), *row[column + surplus + 1 :]]
