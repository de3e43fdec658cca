"""Which rows of a score file are genuine: by its labels, or else by its subjects and fingers."""

import re

import numpy as np
import pandas as pd

from veinaudit.comparisons.score_samples import Comparisons
from veinaudit.errors import InputError, Problem, count, in_rows, refuse

GENUINE = ("1", "true", "t", "yes", "y", "genuine", "target", "tgt", "mated", "same", "match")
IMPOSTOR = ("0", "-1", "false", "f", "no", "n", "impostor", "imposter", "imp", "different")
NOT_GENUINE = ("nontarget", "nonmated", "nonmatch")
IS_GENUINE = dict.fromkeys(GENUINE, True) | dict.fromkeys(IMPOSTOR + NOT_GENUINE, False)
DECORATION = re.compile(r"(?<=[a-z])[-_ ]|[.,]0+$")  # as in non-target and 1.0
PATH_HINT = "If these are paths, say which part names the person, as in --subject-part 1."


def find_genuine(table: pd.DataFrame, comparisons: Comparisons, file_name: str) -> np.ndarray:
    """For each row, whether it compares a finger with itself. Labels that cannot be right are refused."""
    has_fingers = "finger" in comparisons.samples
    same_person = comparisons.same("subject")
    same_finger = same_person
    if has_fingers:
        same_finger = same_person & comparisons.same("finger")

    if "label" not in table:
        if _subjects_are_files(comparisons, same_person):
            raise InputError(f"{file_name} seems to name files, not people. {PATH_HINT}")
        return same_finger

    genuine = _parse_labels(table["label"], file_name)
    _refuse_two_people(genuine & ~same_person, table.index, comparisons, file_name)
    if has_fingers:
        contradicted = table.index[genuine != same_finger]
        refuse(file_name, in_rows(contradicted, "the label contradicts the subjects and fingers"))
    return genuine


def _parse_labels(cells: pd.Series, file_name: str) -> np.ndarray:
    meanings = {}
    for cell in cells.unique():
        word = DECORATION.sub("", cell.lower())
        meanings[cell] = IS_GENUINE.get(word)
    genuine = cells.map(meanings)
    problems = []
    for row, cell in cells[genuine.isna()].items():
        problems.append(Problem(row, f"the label {cell!r} is neither genuine (1) nor impostor (0)"))
    refuse(file_name, problems)
    return genuine.to_numpy(bool)


def _has_paths(subjects: pd.Series) -> bool:
    return subjects.str.contains(r"[/\\]").any()


def _subjects_are_files(comparisons: Comparisons, same_person: np.ndarray) -> bool:
    """Whether the subjects look like paths of files, and none has two samples to compare."""
    subjects = comparisons.samples["subject"]
    if not _has_paths(subjects):
        return False
    two_samples = comparisons.reference != comparisons.probe
    if (same_person & two_samples).any():
        return False
    return subjects.str.contains(r"\.\w+$").all()


def _refuse_two_people(wrong: np.ndarray, rows: pd.Index, comparisons: Comparisons, file_name: str) -> None:
    """Refuse the rows, marked in `wrong`, that call two different people genuine."""
    if not wrong.any():
        return
    first = wrong.argmax()
    subjects = comparisons.samples["subject"]
    reference = subjects.iloc[comparisons.reference[first]]
    probe = subjects.iloc[comparisons.probe[first]]
    hint = "1 must mean genuine, and a person must have one identifier."
    if _has_paths(subjects):
        hint = PATH_HINT
    raise InputError(
        f"{file_name} labels two different people genuine in {count(wrong.sum(), 'row')}, "
        f"first in row {rows[first]}: {reference} and {probe}. {hint}"
    )
