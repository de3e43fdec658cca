"""The one reader for users' tables: manifests, people and scores."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from veinaudit.datasets.delimited import read_delimited
from veinaudit.datasets.headers import HEADER_ROWS, SYNONYMS, Synonyms, find_header, standard_names
from veinaudit.datasets.headers import column_name as column_name
from veinaudit.errors import InputError, Problem, in_rows, refuse, some

Source: TypeAlias = Path | str | pd.DataFrame

NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "unknown", "missing", "?", "-")
NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)"
MAX_QUOTED = 300  # characters of a header that a message repeats: a few lines


def read_table(path: Source, required: Sequence[str] = (), synonyms: Synonyms = SYNONYMS) -> pd.DataFrame:
    """Read a table as text, whatever its format.

    Parameters
    ----------
    path : Path, str or DataFrame
        Delimited UTF-8 text (plain or compressed), an .xlsx workbook or Parquet, as its suffix says.
    required : sequence of str, optional
        The columns that it must have. They also help to find the header and the sheet.
    synonyms : mapping of str to sequence of str, optional
        For each standard name of a column, its other spellings in order of preference.

    Returns
    -------
    DataFrame
        Columns are named by `column_name`, then by `synonyms`. Cells are stripped, and a blank one is "".
        Empty rows and unnamed columns are dropped. The index is each row's number in the file, from 1.

    Raises
    ------
    InputError
        If the table cannot be read, has no rows, lacks a required column or has two of one name.
    """
    table, _ = read_table_and_headers(path, required, synonyms)
    return table


def read_table_and_headers(
    source: Source, required: Sequence[str], synonyms: Synonyms
) -> tuple[pd.DataFrame, dict[str, str]]:
    """`read_table`, and each column's header as it was written."""
    label = table_name(source)
    try:
        table = _read_cells(source, required, synonyms)
    except InputError:
        raise
    except UnicodeError:
        raise InputError(f"{label} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    except Exception as error:  # each format and each decompressor has errors of its own
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{label} cannot be read: {cause}") from None

    written = [str(header).strip() for header in table.columns]
    names = standard_names(written, synonyms)
    table.columns = pd.Index(names)
    table = table.loc[:, table.columns != ""]
    _check_columns(table.columns, required, written, label)

    table = pd.DataFrame({name: cells.str.strip() for name, cells in table.items()})
    filled = (table != "").any(axis=1)
    if not filled.any():
        raise InputError(f"{label} has no rows.")
    if not filled.all():
        table = table[filled]
    return table, dict(zip(names, written, strict=True))


def table_name(source: Source) -> str:
    """What messages call a table."""
    if isinstance(source, pd.DataFrame):
        return "The table"
    return str(source)


def blank_cells(cells: pd.Series, cause: str) -> list[Problem]:
    """A problem for each blank in a column of `read_table`."""
    return in_rows(cells.index[cells == ""], cause)


def parse_numbers(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The cells as floats (NaN where they state no value), and which of them are not numbers."""
    try:
        return _to_floats(cells), np.zeros(len(cells), bool)
    except pa.ArrowInvalid:
        text = cells.str.lower().str.replace("−", "-")
    # Beside decimal points, a comma may as well mark thousands, so it is left to be refused.
    has_points = text.str.contains(".", regex=False).any()
    if not has_points:
        text = text.str.replace(",", ".")
    is_number = text.str.fullmatch(NUMBER)
    values = _to_floats(text.where(is_number, "nan"))
    unreadable = ~is_number & ~text.isin(NO_VALUE)
    return values, unreadable.to_numpy()


def to_numbers(cells: pd.Series, label: str = "The table") -> np.ndarray:
    """A column of `read_table` as floats, with NaN for no value. Other text is refused by row."""
    values, unreadable = parse_numbers(cells)
    problems = []
    for row, cell in cells[unreadable].items():
        problems.append(Problem(row, f"{cells.name} {cell!r} is not a number"))
    refuse(label, problems)
    return values


def _to_floats(cells: pd.Series) -> np.ndarray:
    floats = pa.array(cells).cast(pa.float64())
    return floats.to_numpy().copy()  # Arrow's own memory is read-only


def _check_columns(names: pd.Index, required: Sequence[str], written: list[str], label: str) -> None:
    missing = [repr(name) for name in required if name not in names]
    if missing:
        header = ", ".join(filter(None, written))
        quoted = header[:MAX_QUOTED] or "(nothing)"
        raise InputError(f"{label} has no column {' or '.join(missing)}. Its header reads: {quoted}.")
    if names.has_duplicates:
        repeated = names[names.duplicated()]
        raise InputError(f"{label} has two columns named {repeated[0]!r}.")


def _read_cells(source: Source, required: Sequence[str], synonyms: Synonyms) -> pd.DataFrame:
    """The cells as text, under the header as it was written. Each format has its branch here."""
    if isinstance(source, pd.DataFrame):
        return _frame_as_text(source)
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _frame_as_text(pd.read_parquet(source))
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(path, required, synonyms)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{source}: {suffix} files cannot be read. Save it as .xlsx or as CSV.")
    return read_delimited(path, required, synonyms)


def _frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    index_names = [name for name in frame.index.names if name is not None]
    if any(name not in frame for name in index_names):
        frame = frame.reset_index()
    columns = [_column_as_text(cells) for _, cells in frame.items()]
    table = pd.DataFrame(dict(enumerate(columns)))  # by position, since names may repeat
    return table.set_axis(frame.columns, axis=1)


def _column_as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "iuf":  # Arrow writes 1.0 as 1, and is far quicker
        cells = pa.array(cells).cast(pa.string()).to_pandas()
    text = cells.astype("str").fillna("")
    return text.set_axis(pd.RangeIndex(1, len(text) + 1))


def _read_workbook(path: Path, required: Sequence[str], synonyms: Synonyms) -> pd.DataFrame:
    """The sheet with the best header."""
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
    sheets = {name: _frame_as_text(sheet) for name, sheet in book.items()}
    headers = {}
    for name, sheet in sheets.items():
        head = sheet.head(HEADER_ROWS).to_numpy().tolist()
        headers[name] = find_header(head, required, synonyms)

    merit = max(header.merit for header in headers.values())
    best = [name for name in headers if headers[name].merit == merit]
    if required and merit.required_names == len(required) and len(best) > 1:
        raise InputError(f"{path}: the sheets {some(best)} could each be the table. Save one on its own.")
    sheet = sheets[best[0]]
    header = headers[best[0]]
    return sheet.iloc[header.position + 1 :].set_axis(header.cells, axis=1)
