"""The words that say whether a pair is genuine."""

import re

import numpy as np
import pandas as pd

from veinaudit.errors import Problem, refuse

GENUINE = ("1", "+1", "true", "t", "yes", "y", "genuine", "gen", "target", "tgt", "mated", "same", "match")
IMPOSTOR = ("0", "-1", "false", "f", "no", "n", "impostor", "imposter", "imp", "different")
NOT_GENUINE = ("nontarget", "nonmated", "nonmatch")
IS_GENUINE = dict.fromkeys(GENUINE, True) | dict.fromkeys(IMPOSTOR + NOT_GENUINE, False)
DECORATION = re.compile(r"(?<=[a-z])[-_ ]|[.,]0+(e\+0+)?$")  # as in non-target and 1.0


def label_meaning(cell: str) -> bool | None:
    """Whether it says genuine, or None if it is not a word for either."""
    return IS_GENUINE.get(DECORATION.sub("", cell.lower()))


def parse_labels(cells: pd.Series, same_person: np.ndarray | None, name: str) -> np.ndarray:
    """Which rows are labelled genuine. Of any two words, the one that all different people have is not."""
    meanings = {cell: label_meaning(cell) for cell in cells.unique()}
    if (by_people := split_by_people(cells, same_person)) is not None:
        return by_people
    unknown = cells[cells.isin([cell for cell, meaning in meanings.items() if meaning is None])]
    cause = "is neither genuine (1) nor impostor (0); name another column with --label, or give --label none"
    refuse(name, [Problem(row, f"the label {cell!r} {cause}") for row, cell in unknown.items()])
    return cells.isin([cell for cell, meaning in meanings.items() if meaning]).to_numpy()


def is_inverted(cells: pd.Series, genuine: np.ndarray) -> bool:
    """Whether the genuine rows were found to be those with a word for no."""
    return bool(genuine.any()) and label_meaning(cells.iloc[genuine.argmax()]) is False


def split_by_people(cells: pd.Series, same_person: np.ndarray | None) -> np.ndarray | None:
    """If a column has two values, and two different people always have the same one: the other's rows."""
    if same_person is None or cells.nunique() != 2:
        return None
    of_strangers = cells[~same_person].unique()
    return (cells != of_strangers[0]).to_numpy() if len(of_strangers) == 1 else None
