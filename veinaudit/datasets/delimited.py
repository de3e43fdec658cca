"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from veinaudit.datasets.headers import HEADER_ROWS, Expected, Grid, Header, describe_header, find_header
from veinaudit.datasets.limits import check_density, check_shape
from veinaudit.datasets.numbers import is_number
from veinaudit.datasets.uneven import Rows, check_uneven_rows, fit_rows, is_free_text, refuse_long_rows
from veinaudit.errors import Problem, count, in_rows, refuse

SPACE = " "
ONE_COLUMN = "\x1f"  # a separator that no text holds
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACE: "spaces"}  # ties go left
SEPARATORS_OF_A_ROW = 5  # a line within a cell that has this many is taken for a row; a rule of thumb
MAX_UNEVEN_ROWS = 1_000_000  # each takes a step in Python
COMMENT = re.compile(rb"^#[^\r\n]*", re.MULTILINE)


class Split(NamedTuple):
    """The first rows, as one separator would have them."""

    separator: str
    header: Header
    width: int  # the commonest
    even_rows: int  # that have it


def read_delimited(data: bytes, name: str, expected: Expected) -> Grid:
    """The cells of UTF-8 text. `name` is for messages."""
    if not data.isascii():
        data.decode()  # fails early, where Arrow would name no cause that a user can act on
        data = data.removeprefix("\ufeff".encode())
    head = list(islice(_lines(data), HEADER_ROWS))
    separator, header, usual_width, _ = _best_split(head, name, expected)
    layout = "text in one column"
    if separator in SEPARATORS:
        layout = f"text separated by {SEPARATORS[separator]}"
    layout += f", {describe_header(header)}"
    if not header.width:
        return Grid(pd.DataFrame(), header.names, layout)

    if separator in (SPACE, ONE_COLUMN):
        data, comments = COMMENT.subn(b"", _single_spaced(data))
        if comments:
            layout += f" and {count(comments, 'line')} of comments"
    # Every row may end in a spare separator.
    width = header.width if separator == SPACE else max(header.width, usual_width)
    check_density(name, data.count(b"\n") or data.count(b"\r"), width, held=len(data))

    cells, uneven = _parse_rows(data, separator, width, header, head)
    open_quotes = _open_quotes(cells, uneven, separator) if b'"' in data else []
    if open_quotes and separator == "\t":  # much text with tabs has no quoting, as its standard says
        cells, uneven = _parse_rows(data, separator, width, header, head, quoted=False)
    else:
        refuse(name, open_quotes)

    names = header.names
    if uneven and (separator == SPACE or (names and width == header.width and is_free_text(names[-1]))):
        names = check_uneven_rows(cells, uneven, header, separator, name)
        layout += f"; its last columns take up the difference in {count(len(uneven), 'uneven row')}"
        uneven = {
            number: [*row[: width - 1], separator.join(row[width - 1 :])] for number, row in uneven.items()
        }
    refuse_long_rows(cells, uneven, header.width, separator, name)
    return Grid(fit_rows(cells, uneven).iloc[:, : header.width], names, layout)


def _parse_rows(
    data: bytes, separator: str, width: int, header: Header, head: list[str], quoted: bool = True
) -> tuple[pd.DataFrame, Rows]:
    """Those below the header: the rows that have `width` cells, and the uneven ones."""
    # Arrow would keep a quote that follows a space, so such files go through Python's slower parser.
    if quoted and separator != SPACE and f'{separator} "' in "".join(head):
        cells = pd.DataFrame(columns=range(width), dtype="str")
        uneven = dict(enumerate(_parse(_lines(data), separator), 1))
        cells = fit_rows(cells, {number: row for number, row in uneven.items() if len(row) == width})
        uneven = {number: row for number, row in uneven.items() if len(row) != width}
    else:
        cells, uneven = _parse_with_arrow(data, separator, width, quoted)
    below = {number: row for number, row in uneven.items() if number > header.above and any(row)}
    return cells[cells.index > header.above], below


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _parse(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _single_spaced(data: bytes) -> bytes:
    """With one space between words, and none at the ends of a line."""
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    for end in (b"\n", b"\r"):
        data = data.replace(b" " + end, end).replace(end + b" ", end)
    return data.strip(b" ")


def _best_split(head: list[str], name: str, expected: Expected) -> Split:
    """The separator that gives the best header; failing that, the most rows of one width."""
    spaced = ["" if line.lstrip().startswith("#") else SPACE.join(line.split()) for line in head]
    for separator in SEPARATORS:
        lines = spaced if separator == SPACE else head
        check_shape(name, columns=1 + max(line.count(separator) for line in lines))
    # Commas that stand only inside numbers are decimal marks, unless the user has named two columns.
    with_commas = [word for line in spaced for word in re.split("[ ;|]", line) if "," in word]
    decimal_commas = all(is_number(word) and word[-1] != "," for word in with_commas)
    splits = []
    for separator in SEPARATORS:
        if separator == "," and decimal_commas and len(expected.columns) != 2:
            continue
        starts_comments = sum(line.startswith(separator) for line in head) > sum(
            separator in line[1:] for line in head
        )
        if separator == ";" and starts_comments:
            continue
        split = _split(spaced if separator == SPACE else head, separator, expected)
        # Rows may leave out their blank cells, if a header shows the separator.
        if split.header.width > 1 and (split.width > 1 or split.header.merit.required_names):
            splits.append(split)

    def rank(split: Split) -> tuple:
        header = split.header
        as_named = split.width == len(expected.columns)
        # Spaces stand inside names and cells too, so any other separator with a header comes first.
        has_plain_header = header.names is not None and split.separator != SPACE
        return as_named, has_plain_header, header.merit.required_names, split.even_rows, split.width

    return max(splits, key=rank) if splits else _split(spaced, ONE_COLUMN, expected)


def _split(head: list[str], separator: str, expected: Expected) -> Split:
    rows = list(_parse(head, separator))
    widths = Counter(len(row) for row in rows if any(row))
    even_rows, width = max(((times, width) for width, times in widths.items()), default=(0, 0))
    header = find_header(rows, expected)
    firsts = [row[0] for row in rows[header.above :] if len(row) == header.width + 1]
    is_counted = len(firsts) == even_rows and firsts == [str(number + 1) for number in range(even_rows)]
    if header.names and separator != "," and is_counted:  # R numbers the rows, and gives that column no cell
        header = header._replace(names=["", *header.names], width=width)
    return Split(separator, header, width, even_rows)


def _parse_with_arrow(data: bytes, separator: str, width: int, quoted: bool) -> tuple[pd.DataFrame, Rows]:
    uneven: Rows = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = next(_parse([row.text], separator), []) if quoted else row.text.split(separator)
        return "skip" if len(uneven) <= MAX_UNEVEN_ROWS else "error"

    names = [str(column) for column in range(width)]
    as_text = dict.fromkeys(names, pa.large_string())
    reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=False)  # threads lose row numbers
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator,
        quote_char='"' if quoted else False,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    converting = pyarrow.csv.ConvertOptions(column_types=as_text, check_utf8=False)
    cells = pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, converting).to_pandas()

    all_rows = pd.RangeIndex(1, len(cells) + len(uneven) + 1)
    cells.index = all_rows.difference(list(uneven))
    return cells.set_axis(range(width), axis=1), uneven


def _open_quotes(even: pd.DataFrame, uneven: Rows, separator: str) -> list[Problem]:
    """The cells that hold what looks like a whole row."""
    table = fit_rows(even, uneven)
    separators = min(table.shape[1] - 1, SEPARATORS_OF_A_ROW)
    whole_row = rf"[\r\n](?:[^\r\n]*[{separator}]){{{separators}}}"
    problems = []
    for _, cells in table.items():
        rows = cells.index[cells.str.contains(whole_row)]
        problems += in_rows(rows, "a quote is left open, and takes in the rows below")
    return problems
