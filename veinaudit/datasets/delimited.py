"""Delimited text: CSV and its relatives."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from veinaudit.datasets.compression import open_decompressed
from veinaudit.datasets.headers import HEADER_ROWS, Header, Synonyms, find_header
from veinaudit.errors import Problem, in_rows, refuse

SEPARATORS = "\t;,|"  # in a tie, the earlier wins
SEPARATORS_OF_A_ROW = 5  # a line within a cell that has this many is taken for a row; a rule of thumb

Rows = dict[int, list[str]]  # cells by row number, from 1


def read_delimited(path: Path, required: Sequence[str], synonyms: Synonyms) -> pd.DataFrame:
    """The cells below the header as text, indexed by their row's number in the file."""
    with open_decompressed(path) as file:
        data = file.read()
    if not data.isascii():
        data.decode()  # fails early, where Arrow would name no cause that a user can act on

    head = list(islice(_lines(data), HEADER_ROWS))
    separator, header = _find_separator(head, required, synonyms)
    if not header.cells:
        return pd.DataFrame()
    width = len(header.cells)

    # Arrow would keep a quote that follows a space, so such files go through Python's slower parser.
    if f'{separator} "' in "".join(head):
        table = pd.DataFrame()
        ragged = dict(enumerate(_parse(_lines(data), separator), 1))
    else:
        table, ragged = _parse_with_arrow(data, separator, width)
    table = _insert_rows(table, ragged, width)
    table = table.iloc[header.position + 1 :]

    problems = _overlong_rows(ragged, header, separator)
    if b'"' in data:
        problems += _open_quotes(table, separator, width)
    refuse(str(path), problems)
    return table.set_axis(header.cells, axis=1)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")


def _parse(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_separator(head: list[str], required: Sequence[str], synonyms: Synonyms) -> tuple[str, Header]:
    """The separator that gives the best header, the nearer the top the better, and that header."""
    headers = {}
    ranks = {}
    for separator in SEPARATORS:
        rows = list(_parse(head, separator))
        header = find_header(rows, required, synonyms)
        headers[separator] = header
        ranks[separator] = (header.merit, -header.position)
    best = max(ranks, key=ranks.__getitem__)
    return best, headers[best]


def _parse_with_arrow(data: bytes, separator: str, width: int) -> tuple[pd.DataFrame, Rows]:
    """The rows that have `width` cells, and the ragged ones."""
    ragged: Rows = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = next(_parse([row.text], separator), [])
        return "skip"

    names = [str(column) for column in range(width)]
    as_text = dict.fromkeys(names, pa.large_string())
    reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=False)  # threads lose row numbers
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
    )
    converting = pyarrow.csv.ConvertOptions(column_types=as_text, check_utf8=False)
    table = pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, converting).to_pandas()

    all_rows = pd.RangeIndex(1, len(table) + len(ragged) + 1)
    table.index = all_rows.difference(list(ragged))
    return table.set_axis(range(width), axis=1), ragged


def _insert_rows(table: pd.DataFrame, rows: Rows, width: int) -> pd.DataFrame:
    """The table with the rows in their places, padded or cut to its width."""
    if not rows:
        return table
    blanks = [""] * width
    fitted = [(cells + blanks)[:width] for cells in rows.values()]
    inserted = pd.DataFrame(fitted, index=list(rows), dtype="str")
    return pd.concat([table, inserted]).sort_index()


def _overlong_rows(rows: Rows, header: Header, separator: str) -> list[Problem]:
    width = len(header.cells)
    cause = f"more cells than the header's {width}; a cell that holds {separator!r} needs quotes"
    problems = []
    for row, cells in rows.items():
        surplus = "".join(cells[width:])
        if row > header.position and surplus.strip():
            problems.append(Problem(row, cause))
    return problems


def _open_quotes(table: pd.DataFrame, separator: str, width: int) -> list[Problem]:
    """The cells that hold what looks like a whole row."""
    separators = min(width - 1, SEPARATORS_OF_A_ROW)
    whole_row = rf"[\r\n](?:[^\r\n]*[{separator}]){{{separators}}}"
    problems = []
    for _, cells in table.items():
        rows = cells.index[cells.str.contains(whole_row)]
        problems += in_rows(rows, "a quote is left open, and takes in the rows below")
    return problems
