"""One score from several methods, with no labels and no fitted weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from veinaudit.recognition.tiles import bands, write_matrix

MEMBERS = ("lbp", "mc", "pc", "sift")
COHORT = 256
NOTE = (
    f"The fused score is the mean of {', '.join(MEMBERS)}, each normalised by how the two samples typically "
    f"score against up to {COHORT} others. It uses no labels, but it depends on who else is in the data set."
)


def pick_cohort(contents: Sequence[str], usable: np.ndarray) -> np.ndarray:
    """A bool for each sample. Digests of the images decide, so neither labels nor order can."""
    cohort = np.zeros(len(contents), bool)
    ranked = np.argsort(contents, kind="stable")
    cohort[ranked[usable[ranked]][:COHORT]] = True
    return cohort


def fuse(members: Sequence[Path], cohort: np.ndarray, keys: np.ndarray, path: Path) -> Path:
    """Write the mean of the members' normalised scores, wherever at least one of them has a score."""
    norms = [_typical(member, cohort) for member in members]

    def band(rows: np.ndarray) -> np.ndarray:
        total, count = np.zeros((2, len(rows), len(keys)), np.float32)
        for member, (centre, spread) in zip(members, norms, strict=True):
            scores = np.load(member, mmap_mode="r")[rows]
            z = (scores - (centre[rows, None] + centre - np.nanmedian(centre))) / spread
            total += np.nan_to_num(z)
            count += np.isfinite(z)
        return total / np.where(count, count, np.nan)

    return write_matrix(path, keys, band)


def _typical(member: Path, cohort: np.ndarray) -> tuple[np.ndarray, float]:
    """Each sample's median score against the cohort, and one spread. Genuine pairs are too few to matter."""
    scores = np.vstack([np.load(member, mmap_mode="r")[np.ix_(rows, cohort)] for rows in bands(len(cohort))])
    scores[cohort, np.arange(cohort.sum())] = np.nan
    scored = np.isfinite(scores).any(axis=1)
    centre = np.full(len(scores), np.nan, np.float32)
    centre[scored] = np.nanmedian(scores[scored], axis=1)
    deviations = scores - centre[:, None]
    # The upper tail is where errors arise, and most SIFT scores can be exactly 0, which leaves no other.
    return centre, float(max(np.nanquantile(deviations, 0.9) / 1.28, 0.1 * np.nanstd(deviations), 1e-6))
