"""What the scores themselves say about a way of reading them. It is used to refuse, or is reported."""

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import Chunk
from veinaudit.comparisons.scores.formats import NONE, ScoreFormat
from veinaudit.errors import InputError

# These are rules of thumb, and a property test holds them to ordinary scores.
FEW = 3  # scores, below which nothing is concluded
COMPARED = 20_000  # scores of one kind that are ranked
USEFUL = 0.75  # how often a matcher must put a genuine pair above an impostor, to be worth asking
ABOVE_ALL = 0.9  # how often a sample against itself outscores a genuine pair
PILE = 5  # times the next commonest score
MANY_VALUES = 20
RARE = 0.05


def outranks(first: np.ndarray, second: np.ndarray) -> float:
    """The chance that a score of the first exceeds one of the second, with ties counted half."""
    first, second = (each[np.isfinite(each)] for each in (first, second))
    if min(len(first), len(second)) < FEW:
        return np.nan
    first, second = (each[:: len(each) // COMPARED + 1] for each in (first, second))
    second = np.sort(second)
    below = second.searchsorted(first, "left") + second.searchsorted(first, "right")
    return float(below.mean() / (2 * len(second)))


def look_genuine(scores: np.ndarray, genuine: np.ndarray, impostor: np.ndarray) -> bool:
    """Whether these similarities are those of two samples of a finger, and not of one against itself."""
    if len(np.unique(scores[np.isfinite(scores)])) < FEW:
        return False
    halfway = (0.5 + outranks(genuine, impostor)) / 2
    return outranks(scores, genuine) < ABOVE_ALL and outranks(scores, impostor) > halfway


def look_like_impostors(scores: np.ndarray, genuine: np.ndarray, impostor: np.ndarray) -> bool:
    """Whether these similarities are much nearer the impostors' than the genuine pairs'."""
    skill = outranks(genuine, impostor)
    return skill > USEFUL and abs(outranks(scores, impostor) - 0.5) < (skill - 0.5) / 2


def find_failure_code(pairs: Chunk, distances: bool) -> float | None:
    """A value that cannot be one of the matcher's scores. Most matchers' true zeros are no such value."""
    pairs = pairs.take(np.isfinite(pairs.score))
    if not len(pairs.score):
        return None
    values, times = np.unique(pairs.score[:: len(pairs.score) // (10 * COMPARED) + 1], return_counts=True)
    ranked = np.sort(times)
    is_pile = len(values) >= MANY_VALUES and ranked[-1] >= PILE * ranked[-2]
    lowest, highest = pairs.score.min(), pairs.score.max()
    for value in dict.fromkeys([lowest, highest, values[times.argmax()]]):
        tied = pairs.score == value
        impostors = int(np.count_nonzero(tied & ~pairs.same_finger))
        others = pairs.take(~tied)
        if not others.same_finger.any() or np.count_nonzero(~others.same_finger) < FEW:
            continue
        if value in (lowest, highest):
            most_alike = (value == highest) != distances
            is_code = (impostors > 0 or not most_alike) and _stands_apart(value, pairs.take(tied), others)
        else:  # no matcher heaps up its scores in the middle of their range
            is_code = (
                is_pile and impostors > 0 and RARE / PILE < (others.score < value).mean() < 1 - RARE / PILE
            )
        if is_code or (impostors >= MANY_VALUES and _fills_whole_rows(pairs, tied)):
            return float(value)
    return None


def _stands_apart(value: float, tied: Chunk, others: Chunk) -> bool:
    """For the lowest or the highest score."""
    if value != np.rint(value) and len(tied.score) < FEW:
        return False
    gap = np.abs(others.score.astype(float) - value).min()
    genuine_share, impostor_share = (
        np.count_nonzero(tied.same_finger == kind) / (np.count_nonzero(others.same_finger == kind) + 1)
        for kind in (True, False)
    )
    is_only_negative = value <= -1 and others.score.min() >= 0
    if is_only_negative and (genuine_share or gap > 1 or (others.score % 1).any()):
        return True
    if gap > np.ptp(others.score.astype(float)) > 0 and impostor_share < 1:
        return True
    # A floor catches impostors far more often than genuine pairs. A failure does not know which it is.
    low, high = np.quantile(others.score[~others.same_finger].astype(float), [0.25, 0.75])
    is_blind = np.count_nonzero(tied.same_finger) >= FEW - 1 and impostor_share <= 2 * genuine_share
    return bool(is_blind and impostor_share and gap > high - low > 0)


def _fills_whole_rows(pairs: Chunk, tied: np.ndarray) -> bool:
    """Whether the value is all that some samples ever score as impostors, and the rest hardly have it."""
    tied, pairs = tied[~pairs.same_finger], pairs.take(~pairs.same_finger)
    scored = np.isin(pairs.reference, pairs.reference[~tied]) & np.isin(pairs.probe, pairs.probe[~tied])
    # In a sparse list, most samples have one pair, and so would fill their whole row by chance.
    is_dense = np.count_nonzero(~tied) >= FEW * len(np.unique(pairs.probe[~tied]))
    return bool(is_dense and scored.sum() >= MANY_VALUES and tied[scored].mean() < RARE * tied.mean())


def _marked_by_a_status(scores: np.ndarray, columns: pd.DataFrame) -> float | None:
    """A score, if it is that of just the rows in which a column leaves its usual value."""
    for _, cells in columns.items():
        codes, _ = pd.factorize(cells)
        unusual = codes != np.bincount(codes, minlength=1).argmax()
        theirs = scores[unusual & np.isfinite(scores)]
        if (
            FEW <= len(theirs) < len(scores) / 2
            and np.count_nonzero(scores == theirs[0]) == len(theirs)
            and not np.ptp(theirs)
        ):
            return float(theirs[0])
    return None


def refuse_failure_code(
    pairs: Chunk, name: str, format: ScoreFormat, columns: pd.DataFrame | None = None
) -> None:
    """`columns` are a list's further ones, by the same rows."""
    if NONE in format.failed_score:
        return
    code = find_failure_code(pairs, format.distances)
    if code is None and columns is not None:
        code = _marked_by_a_status(pairs.score, columns)
    if code is not None:
        shown = f"{code:.17g}" if code == round(code) else repr(code)
        share = np.mean(pairs.score == code)
        raise InputError(
            f"{share:.3%} of the scores in {name} are exactly {shown}, unlike the rest.\n"
            f"  If it stands for a comparison that failed or was not made, add --failed-score {shown}\n"
            "  If it is a score, add --failed-score none"
        )
