"""The rows that are presentation attacks. They are neither genuine nor impostors, so they are set apart."""

import re

import numpy as np
import pandas as pd

from veinaudit.datasets.numbers import NO_VALUE

ATTACK_COLUMN = re.compile(r"(^|_)((is_?)?(attack|spoof|spoofed|fake)(_?(type|id|kind))?|pai|pai_species)$")
LIVE_COLUMN = re.compile(r"(^|_)(is_?)?(bona_?fide|live|liveness)$")
ATTACK = r"(?i)(presentation[ _-])?(attack|spoof|spoofed|fake)(/.*)?"  # as a cell, in any column
BONA_FIDE = ("bonafide", "bona fide", "bona_fide", "bona-fide", "real", "live")
NO_ATTACK = (*NO_VALUE, *BONA_FIDE, "0", "0.0", "false", "no", "n", "genuine", "licit", "zero-effort")
NOT_LIVE = ("0", "0.0", "false", "no", "n")


def find_spoofs(cells: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """The rows that a column marks as attacks, by its header or by its words, and those columns."""
    spoofs = np.zeros(len(cells), bool)
    columns = []
    for name in cells:
        column = cells[name]
        if ATTACK_COLUMN.search(name):
            marked = ~column.str.lower().isin(NO_ATTACK)
        else:
            marked = column.str.fullmatch(ATTACK)
            if LIVE_COLUMN.search(name):
                marked |= column.str.lower().isin(NOT_LIVE)
        if marked.any() or ATTACK_COLUMN.search(name):
            spoofs |= marked.to_numpy()
            columns.append(name)
    return spoofs, columns
