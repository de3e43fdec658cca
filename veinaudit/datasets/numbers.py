"""Numbers and blanks, as people and programs write them. Every table goes by these rules."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

NO_VALUE = (
    *("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing", "?", "???", "-", "--"),
    *("unknown", "unspecified", "undisclosed", "declined", "refused", "no answer"),
    *("not known", "not stated", "not specified", "not reported", "not given"),
    *("prefer not to say", "prefer not to answer", "do_not_wish_to_say"),
)
OTHER_MARK = {".": ",", ",": "."}
SPACERS = " '’\u00a0\u202f"  # noqa: RUF001 (between thousands, beside either decimal mark)
LONE_MARK = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is a little over one, or over a thousand
OUT_OF_SCALE = 10  # times a number with a lone mark, from which a plain one casts doubt on that mark


def _pattern(decimal: str) -> str:
    whole = rf"[1-9]\d{{0,2}}([{OTHER_MARK[decimal]}{SPACERS}]\d{{3}})+|\d+"
    return rf"[+-]?((({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity)"


NUMBER = {decimal: _pattern(decimal) for decimal in OTHER_MARK}
ANY_NUMBER = re.compile("|".join([*NUMBER.values(), "nan"]), re.IGNORECASE | re.ASCII)


class Numbers(NamedTuple):
    values: np.ndarray  # NaN where a cell states none
    unreadable: np.ndarray  # the cells that are neither a number nor a blank
    doubtful: np.ndarray  # those of them whose comma or point may as well mark thousands
    decimal: str = "."


def is_number(cell: str) -> bool:
    return ANY_NUMBER.fullmatch(cell.strip()) is not None


def parse_numbers(cells: pd.Series, decimal: str | None = None) -> Numbers:
    """A column of text as floats. Its own cells tell its `decimal` mark, unless that is given."""
    if decimal != ",":
        try:
            values = _to_floats(cells.replace("", None))
            if decimal or not _has_only_thousandths(values):
                return Numbers(values, *np.zeros((2, len(cells)), bool))
        except pa.ArrowInvalid:
            pass
    text = cells.str.lower().str.replace("−", "-")
    fits = {mark: text.str.fullmatch(pattern).to_numpy() for mark, pattern in NUMBER.items()}
    mark = decimal or _decimal_mark(text, fits)
    plain = text.str.replace(f"[{OTHER_MARK[mark]}{SPACERS}]", "", regex=True).str.replace(",", ".")
    values = _to_floats(plain.where(fits[mark]))
    doubtful = np.zeros(len(cells), bool) if decimal else _doubtful(text, values, mark)
    values[doubtful] = np.nan
    return Numbers(values, np.isnan(values) & ~text.isin(NO_VALUE).to_numpy(), doubtful, mark)


def _to_floats(cells: pd.Series) -> np.ndarray:
    floats = pa.array(cells).cast(pa.float64())
    return floats.to_numpy(zero_copy_only=False).copy()  # Arrow's own memory is read-only


def _has_only_thousandths(values: np.ndarray) -> bool:
    """A quick test that spares most columns the search for lone marks."""
    fractional = np.abs(values[np.isfinite(values) & (values != np.rint(values))])
    thousandths = 1000 * fractional
    return (
        len(fractional) > 0
        and fractional.min() > 1
        and np.abs(thousandths - thousandths.round()).max() < 1e-6
    )


def _decimal_mark(text: pd.Series, fits: dict[str, np.ndarray]) -> str:
    """The one that more cells need; failing that, the one in use."""
    lead = int(fits[","].sum()) - int(fits["."].sum())
    if lead == 0:
        lead = int(text[fits[","]].str.contains(",").any())
    return "," if lead > 0 else "."


def _doubtful(text: pd.Series, values: np.ndarray, decimal: str) -> np.ndarray:
    """The cells with a lone mark, where no other cell shows what it means."""
    is_read = ~np.isnan(values)
    lone = text.str.fullmatch(LONE_MARK).to_numpy()
    has = {mark: is_read & text.str.contains(mark, regex=False).to_numpy() for mark in OTHER_MARK}
    fractions, thousands = has[decimal], has[OTHER_MARK[decimal]]
    if thousands.any():
        return thousands & lone[thousands].all()
    if fractions.any() and lone[fractions].all():
        largest_plain = np.abs(values[is_read & ~fractions]).max(initial=0)
        return fractions & (largest_plain > OUT_OF_SCALE * np.abs(values[fractions]).min())
    return np.zeros(len(text), bool)
