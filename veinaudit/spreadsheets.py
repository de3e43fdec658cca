"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]*$)|[\t\r]")  # a signed number is not one


def write_table(frame: pd.DataFrame, path: Path, synthetic: bool = False) -> None:
    """Write a CSV file in which no cell can run as a formula: such text gets a leading apostrophe.

    Parameters
    ----------
    frame : DataFrame
        Its index is not written.
    path : Path
        Missing folders are made.
    synthetic : bool
        Add a column `data` that says so in every row.
    """
    frame = frame.copy(deep=False)
    if synthetic:
        frame["data"] = "synthetic"
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        distinct = frame[name].dropna().unique()
        defused = {cell: defuse(cell) for cell in distinct if _is_formula(cell)}
        if defused:
            frame[name] = frame[name].astype(object).replace(defused)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frame.rename(columns=defuse).to_csv(path, index=False)


def _is_formula(cell: object) -> bool:
    return isinstance(cell, str) and FORMULA.match(cell) is not None


def defuse(cell: object) -> object:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    return f"'{cell}" if _is_formula(cell) else cell
