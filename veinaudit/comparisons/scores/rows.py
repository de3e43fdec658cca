"""Which rows of a list are trials, and which of those are genuine."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import Chunk
from veinaudit.comparisons.scores.evidence import look_genuine
from veinaudit.comparisons.scores.identifiers import are_files, how_to_find_people
from veinaudit.comparisons.scores.sides import Sides
from veinaudit.errors import InputError, count

# Labels that contradict the subjects are taken for slips up to these shares, and one always is.
SLIPS_OF_ROWS = 0.01
SLIPS_OF_GENUINE = 0.05
SAME_SCORE = 1e-6  # relative; a matcher in single precision repeats itself to about six digits


def refuse_sample_names(sides: Sides, name: str) -> None:
    """For a list with no labels, in which no genuine pair would be one of two samples."""
    subjects = sides.samples["subject"]
    same = sides.same("subject")
    if not same.any() or (are_files(subjects) and not (same & (sides.reference != sides.probe)).any()):
        advice = how_to_find_people(subjects, sides.reference, sides.probe, None)
        raise InputError(f"{name} has no genuine pair, so its subjects may not be people. {advice}")


def find_contradictions(genuine: np.ndarray, sides: Sides, rows: pd.Index, name: str) -> np.ndarray:
    """The rows whose label cannot be right. More than a few are refused."""
    two_people = genuine & ~sides.same("subject")
    wrong = genuine != sides.same_finger() if "finger" in sides.samples else two_people
    if wrong.sum() <= max(1, min(SLIPS_OF_ROWS * len(rows), SLIPS_OF_GENUINE * genuine.sum())):
        return wrong
    first = wrong.argmax()
    where = f"in {count(wrong.sum(), 'row')}, first in row {rows[first]}"
    subjects = sides.samples["subject"]
    if (
        2 * two_people.sum() > genuine.sum()
        and not (sides.same("subject") & ~genuine & ~sides.same_name()).any()
    ):
        advice = how_to_find_people(subjects, sides.reference, sides.probe, genuine)
        pair = f"{subjects.iloc[sides.reference[first]]} and {subjects.iloc[sides.probe[first]]}"
        raise InputError(f"{name} labels two different people genuine {where}: {pair}. {advice}")
    raise InputError(
        f"In {name}, the label contradicts the subjects or fingers {where}. 1 must mean genuine, and a "
        "person must have one identifier. To go by the subjects and fingers alone, add --label none"
    )


def names_differ_by_side(sides: Sides, genuine: np.ndarray, similarity: np.ndarray) -> bool:
    """Whether each side numbers its own samples, so that equal names are not one sample.

    Names that tell a sample from all others settle it. Mere numbers need the scores' word.
    """
    equal = sides.same_name() & genuine
    if not equal.any() or len(sides.listings) == 1:
        return False
    others = genuine & ~equal
    if not others.any():
        return bool(sides.samples["sample"].str.fullmatch(r"\d*").all()) or not sides.has_whole_names
    if sides.has_whole_names and not sides.listings:
        return False
    return look_genuine(similarity[equal], similarity[others], similarity[~genuine])


class Repeats(NamedTuple):
    later: np.ndarray  # the rows whose pair an earlier row has
    first: np.ndarray  # for each row, the first that has its pair
    differing: np.ndarray  # those of `later` with another score


def find_repeats(pairs: Chunk, either_way: bool = False) -> Repeats:
    """With `either_way`, a pair's reverse counts as the same pair."""
    reference, probe = pairs.reference.astype(np.int64), pairs.probe.astype(np.int64)
    if either_way:
        reference, probe = np.minimum(reference, probe), np.maximum(reference, probe)
    codes, _ = pd.factorize(reference * (probe.max(initial=0) + 1) + probe)
    later = np.diff(np.maximum.accumulate(codes), prepend=-1) == 0
    first = np.flatnonzero(~later)[codes]
    differing = np.zeros(len(later), bool)
    differing[later] = ~np.isclose(
        pairs.score[later], pairs.score[first[later]], SAME_SCORE, 0, equal_nan=True
    )
    differing |= pairs.same_finger != pairs.same_finger[first]
    return Repeats(later, first, differing)


def refuse_repeats(repeats: Repeats, others: pd.DataFrame, name: str) -> None:
    """`others` holds the list's further columns, by the same rows."""
    if not repeats.differing.any():
        return
    place = repeats.differing.argmax()
    first, later = others.iloc[repeats.first[place]], others.iloc[place]
    advice = "\n  If each row is a trial of its own, add --keep-repeats"
    for column in others.columns[first != later][:1]:
        advice += f"\n  If {column!r} names the matcher, add --method-column {column}"
    raise InputError(
        f"{name} repeats a pair of samples with another score in {count(repeats.differing.sum(), 'row')}, "
        f"first in row {later.name} (after row {first.name}).{advice}"
    )
