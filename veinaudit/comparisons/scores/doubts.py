"""Refusing a list in which something that has no role yet seems to be a label, a finger or a matcher."""

import re
import shlex
from collections.abc import Iterator

import numpy as np
import pandas as pd

from veinaudit.comparisons.scores.columns import Meaning
from veinaudit.comparisons.scores.evidence import USEFUL, look_like_impostors, outranks
from veinaudit.comparisons.scores.labels import split_by_people
from veinaudit.comparisons.scores.sides import Sides
from veinaudit.comparisons.scores.values import MAX_METHODS
from veinaudit.datasets.labels import loose_id
from veinaudit.errors import InputError

BREAKS = "/_.-"  # between the parts of a name
MAX_PARTS = 12
MATCHER = re.compile(r"model|system|network|extractor|backend|arch|method|matcher|algo")


def refuse_hidden_fingers(
    sides: Sides, others: pd.DataFrame, meaning: Meaning, similarity: np.ndarray, name: str
) -> None:
    """For a list with no labels: does anything mark some of its genuine pairs that score as impostors?"""
    same = sides.same_finger()
    genuine = same & ~sides.same_name()
    impostors = similarity[~same]
    for what, marked, option in _partitions(sides, others, meaning):
        if look_like_impostors(similarity[genuine & ~marked], similarity[genuine & marked], impostors):
            raise InputError(
                f"In {name}, {what} marks pairs of one subject that score like impostors.\n"
                f"  If they are, add {option}\n"
                "  If they are genuine, add --label none"
            )


def _partitions(
    sides: Sides, others: pd.DataFrame, meaning: Meaning
) -> Iterator[tuple[str, np.ndarray, str]]:
    """What might tell a person's fingers apart, the rows that it would leave genuine, and its option."""
    same_person = sides.same("subject")
    for column, cells in others.items():
        if (marked := split_by_people(cells, same_person)) is not None:
            yield f"the column {column!r}", marked, f"--label {column}"
    fields = meaning.sides.values()
    for column in sides.columns:
        if all(column in side for side in fields):
            reference, probe = (",".join(side.get("finger", []) + side[column]) for side in fields)
            option = f"--reference-finger {reference} --probe-finger {probe}"
            yield f"the column {column!r}", sides.same(column), option
    if "sample" in sides.samples and "finger" not in sides.samples:
        names = sides.samples["sample"]
        parts = names.str.split(f"[{BREAKS}]", n=MAX_PARTS, regex=True, expand=True)
        for place, part in parts.items():
            codes, _ = pd.factorize(part)
            pattern = f"^(?:[^{BREAKS}]*[{BREAKS}]){{{place}}}([^{BREAKS}]*)"
            what = f"the part {part.iloc[0]!r} of names such as {names.iloc[0]}"
            yield (
                what,
                codes[sides.reference] == codes[sides.probe],
                f"--finger-pattern {shlex.quote(pattern)}",
            )


def refuse_two_spellings(sides: Sides, similarity: np.ndarray, name: str) -> None:
    """Subjects that differ only in case or in leading zeros are two people, unless they score as one."""
    subjects = sides.samples["subject"]
    spellings = subjects.unique()
    loose = {subject: loose_id(subject) for subject in spellings}
    if len(set(loose.values())) == len(spellings):
        return
    codes, _ = pd.factorize(subjects.map(loose))
    alike = codes[sides.reference] == codes[sides.probe]
    doubtful = alike & ~sides.same("subject")
    if "finger" in sides.samples:
        doubtful &= sides.same("finger")
    if outranks(similarity[doubtful], similarity[~alike]) > USEFUL:
        first, second = (subjects.iloc[side[doubtful.argmax()]] for side in (sides.reference, sides.probe))
        raise InputError(
            f"In {name}, {first} and {second} score as one person. Give each person one spelling.\n"
            "  If they are two, add --label none"
        )


def refuse_hidden_methods(sides: Sides, others: pd.DataFrame, scores: np.ndarray, name: str) -> None:
    """Does a column deal the rows into sets of the same pairs, and look like a matcher's?"""
    pair = sides.reference.astype(np.int64) * len(sides.samples) + sides.probe
    for column, cells in others.items():
        if not 1 < cells.nunique() <= MAX_METHODS:
            continue
        first, *rest = cells.reset_index(drop=True).groupby(cells.to_numpy()).indices.values()
        if not all(np.array_equal(np.unique(pair[rows]), np.unique(pair[first])) for rows in rest):
            continue
        chances = np.array([outranks(scores[rows], scores[first]) for rows in rest])
        if MATCHER.search(str(column)) or (np.abs(chances - 0.5) > USEFUL - 0.5).any():
            raise InputError(
                f"{name} has the same pairs for each value of the column {column!r}.\n"
                "  If each row is a trial of its own, add --keep-repeats\n"
                f"  If that column names the matcher, add --method-column {column}"
            )
