"""The one reader for users' tables: manifests, people and scores."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from veinaudit.datasets.compression import read_content
from veinaudit.datasets.delimited import read_delimited
from veinaudit.datasets.headers import Expected, Grid, Synonyms, column_name, find_roles
from veinaudit.datasets.limits import check_shape, check_size
from veinaudit.errors import InputError, Problem, count, in_rows, some
from veinaudit.outcomes import Note, Topic

Source: TypeAlias = Path | str | pd.DataFrame

MAX_QUOTED = 30  # names of columns that a message repeats
LARGEST_WHOLE = 2**63  # as an integer of 64 bits


@dataclass(frozen=True)
class Table:
    """Cells are stripped text, and a blank one is "". The index is each row's number in the file, from 1."""

    name: str  # for messages; it may be a path, so it is not published
    cells: pd.DataFrame  # under their `column_name`. With no header, under column_1 and so on.
    headers: dict[str, str]  # each column's, as it was written
    unnamed: pd.DataFrame  # the filled columns that the header leaves out
    layout: str
    has_header: bool

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """`names` gives some columns new ones. A column that loses its name to another gets a suffix."""
        displaced = {name: f"{name}_2" for name in names.values() if name not in names}
        new = {old: (displaced | dict(names)).get(old, old) for old in self.cells}
        headers = {new[old]: header for old, header in self.headers.items()}
        return replace(self, cells=self.cells.rename(columns=new), headers=headers)

    def standard(self, synonyms: Synonyms, required: Sequence[str] = ()) -> "Table":
        """With each column that has a role named after it. Refused if a `required` role has none."""
        roles = find_roles(list(self.cells), synonyms)
        if missing := [role for role in required if role not in roles]:
            raise self.lacks(missing)
        return self.renamed({name: role for role, name in roles.items()})

    def lacks(self, names: Sequence[str], advice: str = "") -> InputError:
        if not self.has_header:
            cause = f"{self.name} has no header. Add a first row that names its columns: {some(names)}."
            return InputError(cause)
        header = some(self.headers.values(), MAX_QUOTED)
        cause = f"{self.name} has no column {' or '.join(map(repr, names))}. Its header reads: {header}."
        return InputError(f"{cause} {advice}".strip())

    def reading(self, title: str, roles: Mapping[str, str]) -> Note:
        """How it was read. `roles` has a few words for each column that was used."""
        by_role: dict[str, list[str]] = {}
        for name, header in self.headers.items():
            by_role.setdefault(roles.get(name, ""), []).append(repr(header))
        unused = by_role.pop("", []) + [f"{name} (no header)" for name in self.unnamed]
        used = "; ".join(f"{role}: {some(headers, MAX_QUOTED)}" for role, headers in by_role.items())
        text = (
            f"{title}: {count(len(self.cells), 'row')} of {self.layout}. {used[:1].upper()}{used[1:]}. "
            f"Unused columns: {some(unused, MAX_QUOTED) or 'none'}."
        )
        return Note(text, Topic.READING)


def read_table(source: Source, expected: Expected = Expected()) -> Table:  # noqa: B008 (it is immutable)
    """Read a table as text, whatever its format.

    Parameters
    ----------
    source : Path, str or DataFrame
        Delimited UTF-8 text, an .xlsx workbook or Parquet, as its suffix says. It may be compressed.
    expected : Expected, optional
        What helps to find the separator, the header and the sheet.

    Returns
    -------
    Table
        Without its empty rows.

    Raises
    ------
    InputError
        If the table cannot be read, is beyond the limits, has no rows, or has two columns of one name.
    """
    name = table_name(source)
    try:
        cells, header, layout = _read_grid(source, expected)
    except InputError:
        raise
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    except MemoryError:
        raise InputError(f"{name} does not fit in this machine's memory.") from None
    except Exception as error:  # each format and each decompressor has errors of its own
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {cause}") from None

    numbered = [f"column {place + 1}" for place in range(cells.shape[1])]
    written = list(expected.columns) or (numbered if header is None else header)
    if len(cells) and len(written) != len(numbered):
        raise InputError(f"{name} has {count(len(numbered), 'column')}, but --columns names {len(written)}.")
    named, unnamed, headers = {}, {}, {}
    for text, number, (_, column) in zip(written, numbered, cells.items(), strict=False):
        column = column.str.strip()
        key = column_name(text)
        if key in named:
            raise InputError(f"{name} has two columns named {key!r}.")
        if key:
            named[key], headers[key] = column, text.strip()
        elif (column != "").any():
            unnamed[number] = column

    table = pd.DataFrame(named, cells.index)
    filled = np.logical_or.reduce([(column != "").to_numpy() for column in named.values()])
    if not filled.any():
        raise InputError(f"{name} has no rows." if named else f"{name} is empty.")
    if not filled.all():
        table = table[filled]
    has_header = header is not None or bool(expected.columns)
    return Table(name, table, headers, pd.DataFrame(unnamed, table.index), layout, has_header)


def table_name(source: object) -> str:
    """What messages call a table."""
    return str(source) if isinstance(source, Path | str) else "The table"


def blank_cells(cells: pd.Series, cause: str) -> list[Problem]:
    """A problem for each blank in a column."""
    return in_rows(cells.index[cells == ""], cause)


def _read_grid(source: Source, expected: Expected) -> Grid:
    """Each format has its branch here."""
    if isinstance(source, pd.DataFrame):
        return _frame_as_text(source, "a DataFrame")
    name = str(source)
    data, suffix = read_content(Path(source))
    if not data or data.isspace():
        raise InputError(f"{name} is empty.")
    if suffix in (".parquet", ".pq"):
        return _frame_as_text(_read_parquet(data, name), "Parquet")
    if suffix in (".xlsx", ".xlsm"):
        from veinaudit.datasets.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(data, name, expected)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{source}: {suffix} files cannot be read. Save it as .xlsx or as CSV.")
    return read_delimited(data, name, expected)


def _read_parquet(data: bytes, name: str) -> pd.DataFrame:
    about = pyarrow.parquet.read_metadata(io.BytesIO(data))
    check_shape(name, about.num_rows, about.num_columns)
    unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    check_size(name, max(unpacked, about.num_rows * about.num_columns), len(data))
    return pd.read_parquet(io.BytesIO(data))


def _frame_as_text(frame: pd.DataFrame, layout: str) -> Grid:
    check_shape("The table", *frame.shape)
    index_names = [name for name in frame.index.names if name is not None]
    if any(name not in frame for name in index_names):
        frame = frame.reset_index()
    columns = [_column_as_text(cells) for _, cells in frame.items()]
    cells = pd.DataFrame(dict(enumerate(columns)))  # by position, since names may repeat
    return Grid(cells, [str(name) for name in frame.columns], layout)


def _column_as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "iuf":  # Arrow writes 1.0 as 1, and is far quicker
        numbers = pa.array(cells)
        stated = cells.dropna()
        if cells.dtype.kind == "f" and ((stated == stated.round()) & (stated.abs() < LARGEST_WHOLE)).all():
            numbers = numbers.cast(pa.int64(), safe=False)  # or a long identifier would get an exponent
        cells = numbers.cast(pa.string()).to_pandas()
    text = cells.astype("str").fillna("")
    return text.set_axis(pd.RangeIndex(1, len(text) + 1))
