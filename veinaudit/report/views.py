"""Tables as the page shows them: chosen rows and columns, with every value turned into text."""

from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_bool, is_float, is_integer, is_numeric_dtype

from veinaudit.evaluation.prose.wording import number, percent, select

MAX_ROWS = 300
VALUE_DIGITS = 3
LIMIT_DIGITS = 2
THRESHOLD_DIGITS = 6  # a reader may copy a threshold into a matcher
CODE_COLUMNS = (
    "metric",
    "criterion",
    "basis",
    "index",
    "measure",
)  # these hold our own identifiers, not users' text
ACRONYMS = ("eer", "hter", "fmr", "fnmr", "ppv", "npv", "fpir", "fnir", "garbe")


class Cell(NamedTuple):
    text: str
    numeric: bool
    interval: str = ""


class View(NamedTuple):
    header: list[Cell]
    rows: list[tuple[Cell, ...]]
    left_out: int  # how many rows are beyond MAX_ROWS


def view(table: pd.DataFrame, headers: dict[str, str], **wanted: object) -> View:
    """One of the audit's tables, with each value's interval where it has one.

    Parameters
    ----------
    table : DataFrame
    headers : dict of str
        By the name of the column; one that the table lacks is skipped. A final % marks a rate.
    **wanted
        The rows to show, as for `select`.
    """
    rows = select(table, **wanted)
    shown = rows.head(MAX_ROWS)
    columns = [_column(shown, name, header) for name, header in headers.items() if name in table]
    return _transpose(columns, left_out=len(rows) - len(shown))


def plain_view(table: pd.DataFrame) -> View:
    """Any table, with every column under its own name."""
    shown = table.head(MAX_ROWS)
    columns = []
    for name, values in shown.items():
        header = str(name).replace("_", " ")
        numeric = is_numeric_dtype(values)
        columns.append([Cell(text, numeric) for text in [header, *_texts(values, is_rate=False)]])
    return _transpose(columns, left_out=len(table) - len(shown))


def _transpose(columns: list[list[Cell]], left_out: int) -> View:
    header = [column[0] for column in columns]
    rows = list(zip(*columns, strict=True))
    return View(header, rows[1:], left_out)


def _column(table: pd.DataFrame, name: str, header: str) -> list[Cell]:
    """The header's cell, then one for each row."""
    is_rate = header.endswith("%")
    numeric = is_numeric_dtype(table[name])
    texts = _texts(table[name], is_rate)
    if name in CODE_COLUMNS:
        texts = [_in_words(code) for code in texts]
    intervals = _intervals(table, name, is_rate)
    cells = [Cell(text, numeric, interval) for text, interval in zip(texts, intervals, strict=True)]
    return [Cell(header.removesuffix("%"), numeric), *cells]


def _texts(values: pd.Series, is_rate: bool) -> list[str]:
    digits = THRESHOLD_DIGITS if "threshold" in str(values.name) else VALUE_DIGITS
    return [_text(value, is_rate, digits) for value in values.tolist()]


def _intervals(table: pd.DataFrame, name: str, is_rate: bool) -> list[str]:
    """The limits of `eer` are `eer_low` and `eer_high`. Those of a table's main value have no prefix."""
    if f"{name}_low" in table:
        prefix = f"{name}_"
    elif name == "near_miss_ratio":
        prefix = "near_miss_"
    elif name in ("value", "ratio", "difference") and "low" in table:
        prefix = ""
    else:
        return [""] * len(table)
    limits = zip(table[prefix + "low"], table[prefix + "high"], strict=True)
    return [_interval(low, high, is_rate) for low, high in limits]


def _interval(low: float, high: float, is_rate: bool) -> str:
    if pd.isna(low):
        return ""
    return f"{_text(low, is_rate, LIMIT_DIGITS)} to {_text(high, is_rate, LIMIT_DIGITS)}"


def _text(value: Any, is_rate: bool, digits: int) -> str:
    if pd.isna(value):
        return "–"
    if is_bool(value):
        return "yes" if value else "no"
    if is_integer(value):
        return f"{value:,}"
    if is_float(value):
        return percent(value, digits) if is_rate else number(value, digits)
    return str(value)


def _in_words(code: str) -> str:
    return " ".join(word.upper() if word in ACRONYMS else word for word in code.split("_"))
