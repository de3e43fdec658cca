"""The one reader for users' tables: manifests, people and scores."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.io.common import get_handle

from veinaudit.errors import InputError

Synonyms = Mapping[str, Sequence[str]]

# Earlier spellings win. Case, spaces and punctuation do not matter, and * stands for any text.
SYNONYMS: Synonyms = {
    "subject": (
        *("subject_id", "subject_no", "subject_number", "participant", "participant_id", "person"),
        *("person_id", "speaker", "speaker_id", "client_id", "user", "user_id", "identity", "id"),
    ),
    "gender": ("sex", "*_m_f", "*_f_m", "*_male_female", "*_female_male"),
    "age": ("age_years", "age_in_years", "age_yrs", "age_y"),
}
NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "unknown", "missing", "?", "-")
HEADER_ROWS = 50  # how far down the header is looked for
LISTED = 50  # problems spelled out in one message


def read_table(
    path: Path | str | pd.DataFrame, required: Sequence[str] = (), synonyms: Synonyms = SYNONYMS
) -> pd.DataFrame:
    """Read delimited text (plain or compressed), a workbook, Parquet or a DataFrame as text.

    Columns are named by `column_name`, then by `synonyms`. Cells are stripped, and a blank one
    is "". Empty rows are dropped; the index holds each row's number in the file, counted from 1.
    `.attrs["headers"]` has each column's header as it was written.
    """
    label = table_name(path)
    try:
        if isinstance(path, pd.DataFrame):
            table = _from_frame(path)
        elif (suffix := Path(path).suffix.lower()) in (".parquet", ".pq"):
            table = _from_frame(pd.read_parquet(path))
        elif suffix in (".xlsx", ".xlsm"):
            table = _from_workbook(Path(path), required, synonyms)
        elif suffix in (".xls", ".ods", ".numbers"):
            raise InputError(f"{label}: {suffix} files cannot be read. Save it as .xlsx or as CSV.")
        else:
            table = _from_text(Path(path), required, synonyms)
    except InputError:
        raise
    except UnicodeError:
        raise InputError(f"{label} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    except Exception as error:  # each format and each decompressor has errors of its own
        raise InputError(f"{label} cannot be read: {getattr(error, 'strerror', None) or error}") from None

    found = [str(name).strip() for name in table.columns]
    table.columns = pd.Index(_names(found, synonyms))
    headers = dict(zip(table.columns, found, strict=True))
    table = table.loc[:, table.columns != ""]
    if missing := [name for name in required if name not in table]:
        raise InputError(
            f"{label} has no column {' or '.join(map(repr, missing))}. "
            f"Its header reads: {', '.join(filter(None, found))[:300] or '(nothing)'}."
        )
    if table.columns.has_duplicates:
        raise InputError(f"{label} has two columns named {table.columns[table.columns.duplicated()][0]!r}.")
    table = pd.DataFrame({name: cells.str.strip() for name, cells in table.items()})
    filled = (table != "").any(axis=1)
    if not filled.any():
        raise InputError(f"{label} has no rows.")
    table = table if filled.all() else table[filled]
    table.attrs["headers"] = headers
    return table


def table_name(source: Path | str | pd.DataFrame) -> str:
    """What messages call a table."""
    return "The table" if isinstance(source, pd.DataFrame) else str(source)


def column_name(header: str) -> str:
    """`Skin Color` as `skin_color`. Apply it to column names that users give as options."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def parse_numbers(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The cells as floats (NaN where they state no value), and which of them are not numbers."""
    try:
        return pa.array(cells).cast(pa.float64()).to_numpy().copy(), np.zeros(len(cells), bool)
    except pa.ArrowInvalid:
        text = cells.str.lower().str.replace("−", "-")
    # Beside decimal points, a comma may as well mark thousands, so it is left to be refused.
    if not text.str.contains(".", regex=False).any():
        text = text.str.replace(",", ".")
    valid = text.str.fullmatch(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)")
    values = pa.array(text.where(valid, "nan")).cast(pa.float64()).to_numpy().copy()
    return values, (~valid & ~text.isin(NO_VALUE)).to_numpy()


def to_numbers(cells: pd.Series, label: str = "The table") -> np.ndarray:
    """A column of `read_table` as floats, with NaN for no value. Other text is refused by row."""
    values, bad = parse_numbers(cells)
    refuse(label, [(row, f"{cells.name} {cell!r} is not a number") for row, cell in cells[bad].items()])
    return values


def refuse(label: str, problems: Iterable[tuple[int, str]]) -> None:
    """Raise one error for all (row, cause) problems, if there are any. Row 0 is the whole table."""
    problems = sorted(problems)
    if problems:
        lines = [f"  row {row}: {cause}" if row else f"  {cause}" for row, cause in problems[:LISTED]]
        if rest := [row for row, _ in problems[LISTED:]]:
            lines.append(f"  and {len(rest)} more, in rows {some(dict.fromkeys(rest), LISTED)}")
        raise InputError("\n".join([f"{label} has {count(len(problems), 'problem')}:", *lines]))


def some(items: Iterable[object], most: int = 10) -> str:
    """The first few items, for a message."""
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def count(number: int, one: str, many: str = "") -> str:
    """`1 image`, `1,200 images`."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _names(header: Sequence[str], synonyms: Synonyms) -> list[str]:
    names = [column_name(cell) for cell in header]
    for name, others in synonyms.items():
        for spelling in (name, *others):
            hits = [
                i
                for i, found in enumerate(names)
                if found.replace("_", "") == spelling.replace("_", "") or fnmatchcase(found, spelling)
            ]
            if hits:
                names = [name if i in hits else found for i, found in enumerate(names)]
                break
    return names


def _header(rows: list[list[str]], required: Sequence[str], synonyms: Synonyms) -> tuple[tuple, int]:
    """How well the best row would serve as the header, and its position.

    A header has the required names. A title above it has fewer cells, or no name that we know.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = np.median([cells for cells in filled if cells] or [0])
    merits = []
    for row, cells in zip(rows, filled, strict=True):
        names = set(_names(row, synonyms))
        wide = cells > 1 and cells >= 0.6 * usual  # a header may leave a column unnamed
        merits.append((len(names & set(required)), wide, len(names & set(synonyms))))
    merits = merits or [(0, False, 0)]
    return max(merits), merits.index(max(merits))


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    def text(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind in "iuf":  # Arrow writes 1.0 as 1, and is far quicker
            cells = pa.array(cells).cast(pa.string()).to_pandas()
        return cells.astype("str").fillna("").set_axis(pd.RangeIndex(1, len(frame) + 1))

    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    columns = {i: text(cells) for i, (_, cells) in enumerate(frame.items())}
    return pd.DataFrame(columns).set_axis(frame.columns, axis=1)


def _from_workbook(path: Path, required: Sequence[str], synonyms: Synonyms) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
    sheets = {name: _from_frame(sheet) for name, sheet in book.items()}
    headers = {
        name: _header(sheet.head(HEADER_ROWS).to_numpy().tolist(), required, synonyms)
        for name, sheet in sheets.items()
    }
    best = max(headers, key=lambda name: headers[name][0])
    rivals = [name for name in headers if headers[name][0] == headers[best][0]]
    if required and headers[best][0][0] == len(required) and len(rivals) > 1:
        raise InputError(f"{path}: the sheets {some(rivals)} could each be the table. Save one on its own.")
    sheet, top = sheets[best], headers[best][1]
    return sheet.iloc[top + 1 :].set_axis(sheet.iloc[top], axis=1) if len(sheet) else sheet


def _from_text(path: Path, required: Sequence[str], synonyms: Synonyms) -> pd.DataFrame:
    with get_handle(path, "rb", compression="infer", is_text=False) as handles:
        data = handles.handle.read()
    if not data.isascii():
        data.decode()  # fails early, where Arrow would name no cause that a user can act on

    def lines() -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")

    head = list(islice(lines(), HEADER_ROWS))
    heads = {mark: list(csv.reader(head, delimiter=mark, skipinitialspace=True)) for mark in "\t;,|"}
    headers = {mark: _header(rows, required, synonyms) for mark, rows in heads.items()}
    mark = max(headers, key=lambda mark: (headers[mark][0], -headers[mark][1]))
    top = headers[mark][1]
    if not (header := heads[mark][top] if head else []):
        return pd.DataFrame()
    width = len(header)

    if f'{mark} "' in "".join(head):  # Arrow would keep a quote that follows a space
        table = pd.DataFrame()
        ragged = dict(enumerate(csv.reader(lines(), delimiter=mark, skipinitialspace=True), 1))
    else:
        table, ragged = _split(data, mark, width)
    cause = f"more cells than the header's {width}; a cell that holds {mark!r} needs quotes"
    problems = [(row, cause) for row, cells in ragged.items() if row > top and "".join(cells[width:]).strip()]
    if ragged:
        padded = [(cells + [""] * width)[:width] for cells in ragged.values()]
        table = pd.concat([table, pd.DataFrame(padded, list(ragged), dtype="str")]).sort_index()
    table = table.iloc[top + 1 :]
    if b'"' in data:
        whole_row = rf"[\r\n](?:[^\r\n]*[{mark}]){{{min(width - 1, 5)}}}"
        for _, cells in table.items():
            swallowed = cells.index[cells.str.contains(whole_row)]
            problems += [(row, "a quote is left open, and takes in the rows below") for row in swallowed]
    refuse(str(path), problems)
    return table.set_axis(header, axis=1)


def _split(data: bytes, mark: str, width: int) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """The rows that have `width` cells, and the others by their numbers."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = next(csv.reader([row.text], delimiter=mark, skipinitialspace=True), [])
        return "skip"

    names = [str(i) for i in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),  # threads lose row numbers
        pyarrow.csv.ParseOptions(
            delimiter=mark, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    ).to_pandas()
    table.index = pd.RangeIndex(1, len(table) + len(ragged) + 1).difference(list(ragged))
    return table.set_axis(range(width), axis=1), ragged
