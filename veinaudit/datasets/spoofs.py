"""The rows that are presentation attacks. They are neither genuine nor impostors, so they are set apart."""

import re

import numpy as np
import pandas as pd

from veinaudit.datasets.numbers import NO_VALUE

ATTACK_COLUMN = re.compile(
    r"(^|_)((is_?)?(attack|spoof|spoofed|fake|forgery)(_?(type|id|kind))?|pai|pai_species)$"
)
LIVE_COLUMN = re.compile(r"(^|_)(is_?)?(bona_?fide|live|liveness|real)$")
BONA_FIDE = ("bonafide", "bona fide", "bona_fide", "bona-fide", "real", "live")
NO = ("0", "0.0", "false", "no", "n")
NO_ATTACK = (*NO_VALUE, *BONA_FIDE, *NO, "a00", "genuine", "licit", "zero-effort")
ATTACK = r"(presentation[ _-])?(attack|spoof|spoofed)(/.*)?"  # as a cell, in any column
TELLING = f"(?i){ATTACK}|{'|'.join(BONA_FIDE)}"
MAX_KINDS = 30  # a column with more values holds no kinds of presentation


def find_spoofs(cells: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """The rows that a column marks as attacks, by its header or by its words, and those columns."""
    spoofs = np.zeros(len(cells), bool)
    columns = []
    for name in cells:
        marked = _marked(name, cells[name])
        if marked is not None:
            spoofs |= marked.to_numpy()
            columns.append(name)
    return spoofs, columns


def _marked(name: str, column: pd.Series) -> pd.Series | None:
    """None if the column is not about attacks."""
    is_named = ATTACK_COLUMN.search(name) or LIVE_COLUMN.search(name)
    if not is_named and not column.str.fullmatch(TELLING).any():
        return None
    words = column.str.lower()
    if ATTACK_COLUMN.search(name):
        return ~words.isin(NO_ATTACK)
    marked = words.str.fullmatch(ATTACK)
    if is_named:
        marked |= words.isin(NO)
    if words.isin(BONA_FIDE).any() and words.nunique() <= MAX_KINDS:  # all else is a kind of attack
        marked |= ~words.isin((*NO_ATTACK, "impostor", "imposter", "target", "nontarget"))
    return marked if marked.any() else None
