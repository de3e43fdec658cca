"""One score from several methods, with no labels and no fitted weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veinaudit.outcomes import Note, Topic
from veinaudit.recognition.matrices import bands, map_matrix, write_matrix

COHORT = 256  # samples that every other is scored against
# A method's spread is read off its upper tail, where errors arise, as if that were normal.
TAIL = 0.9
TAIL_DEVIATIONS = 1.28
# Most SIFT scores can be exactly 0, which leaves no tail, so the spread has two floors.
MIN_SHARE_OF_DEVIATION = 0.1
MIN_SPREAD = 1e-6


@dataclass(frozen=True)
class Fusion:
    name: str
    members: tuple[str, ...]

    @property
    def note(self) -> Note:
        return Note(
            f"The {self.name} score is the mean of {', '.join(self.members)}, each normalised by how the two "
            f"samples typically score against up to {COHORT} others. It uses no labels, but it depends on "
            "who else is in the data set.",
            Topic.METHOD,
        )


FUSED = Fusion("fused", ("lbp", "mc", "pc", "sift"))
FUSIONS = {FUSED.name: FUSED}


class Norm(NamedTuple):
    """How one method's impostors score. Genuine pairs are too few in the cohort to matter."""

    centre: np.ndarray  # each sample's median against the cohort
    spread: float

    def normalise(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        expected = self.centre[rows, None] + self.centre - np.nanmedian(self.centre)
        return (scores - expected) / self.spread


def pick_cohort(contents: Sequence[str], usable: np.ndarray) -> np.ndarray:
    """A bool for each sample. Digests of the images decide, so neither labels nor order can."""
    ranked = np.argsort(contents, kind="stable")
    cohort = np.zeros(len(contents), bool)
    cohort[ranked[usable[ranked]][:COHORT]] = True
    return cohort


def fuse(members: Sequence[Path], cohort: np.ndarray, keys: Sequence[str], path: Path) -> Path:
    """Write the mean of the members' normalised scores, wherever at least one of them has a score."""
    norms = [_norm(member, cohort) for member in members]

    def band(rows: np.ndarray) -> np.ndarray:
        total = np.zeros((len(rows), len(keys)), np.float32)
        count = np.zeros_like(total)
        for member, norm in zip(members, norms, strict=True):
            normalised = norm.normalise(map_matrix(member)[rows], rows)
            total += np.nan_to_num(normalised)
            count += np.isfinite(normalised)
        return total / np.where(count, count, np.nan)

    return write_matrix(path, keys, band)


def _norm(member: Path, cohort: np.ndarray) -> Norm:
    scores = np.vstack([map_matrix(member)[np.ix_(rows, cohort)] for rows in bands(len(cohort))])
    scores[cohort, np.arange(cohort.sum())] = np.nan  # a sample against itself
    scored = np.isfinite(scores).any(axis=1)
    centre = np.full(len(scores), np.nan, np.float32)
    centre[scored] = np.nanmedian(scores[scored], axis=1)
    deviations = scores - centre[:, None]
    from_tail = np.nanquantile(deviations, TAIL) / TAIL_DEVIATIONS
    spread = max(from_tail, MIN_SHARE_OF_DEVIATION * np.nanstd(deviations), MIN_SPREAD)
    return Norm(centre, float(spread))
