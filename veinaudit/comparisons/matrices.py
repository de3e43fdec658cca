"""A matrix of scores, in memory or on disk, read a band of rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veinaudit.comparisons.pairs import Chunk, Direction, Split, direction_of_matrix
from veinaudit.errors import InputError

SURVEYED = 2000  # rows and columns on which a matrix is judged
SURVEY_BANDS = 20


def open_array(source: np.ndarray | Path) -> np.ndarray:
    """Callers map a file afresh for each band of rows, which keeps its pages out of resident memory."""
    if isinstance(source, str | Path):
        try:
            source = np.load(source, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"Cannot read {source} as a NumPy array of numbers: {error}") from error
    array = np.asarray(source)
    if array.dtype.kind not in "fiub":
        raise InputError(f"The scores are {array.dtype} values, not real numbers.")
    return array


@dataclass(frozen=True)
class Matrix:
    """References are rows. NaN is a pair without a score."""

    source: np.ndarray | Path
    rows: np.ndarray  # the sample of each, as int32
    columns: np.ndarray
    failure_codes: tuple[float, ...] = ()  # scores that stand for NaN

    @staticmethod
    def square(source: np.ndarray | Path, samples: int) -> "Matrix":
        shape = open_array(source).shape
        if shape != (samples, samples) or samples < 2:
            raise InputError(
                f"The score matrix has shape {shape} and the table has {samples} samples. The matrix "
                "needs a row and a column for each sample, and at least two samples."
            )
        index = np.arange(samples, dtype=np.int32)
        return Matrix(source, index, index)

    @property
    def precision(self) -> type:
        dtype = open_array(self.source).dtype
        return dtype.type if dtype.kind == "f" else np.float64

    def chunks(self, split: Split, cells: int) -> Iterator[Chunk]:
        """The split's trials, from about so many cells at a time."""
        height = max(1, cells // len(self.columns))
        for start in range(0, len(self.rows), height):
            down = slice(start, start + height)
            across = slice(start if split.direction is Direction.UPPER else 0, None)
            mask = split.mask(self.rows[down], self.columns[across])
            if mask.any():
                scores = open_array(self.source)[down, across]
                yield self._chunk(split, self.rows[down], self.columns[across], scores, mask)

    def direction(self) -> Direction:
        """The one that a square matrix shows."""
        return direction_of_matrix(self._without_codes(self._surveyed()))

    def survey(self, split: Split) -> Chunk:
        """The split's trials among some of the rows and columns."""
        rows, columns = self.rows[_spread(len(self.rows))], self.columns[_spread(len(self.columns))]
        return self._chunk(split, rows, columns, self._surveyed(), split.mask(rows, columns))

    def diagonal(self) -> np.ndarray:
        return self._without_codes(self._surveyed().diagonal())

    def _surveyed(self) -> np.ndarray:
        bands = np.array_split(_spread(len(self.rows)), SURVEY_BANDS)
        across = _spread(len(self.columns))
        return np.concatenate([open_array(self.source)[np.ix_(band, across)] for band in bands])

    def _chunk(
        self, split: Split, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray, mask: np.ndarray
    ) -> Chunk:
        return Chunk(
            reference=np.repeat(rows, mask.sum(axis=1)),
            probe=np.broadcast_to(columns, mask.shape)[mask],
            score=self._without_codes(scores[mask]),
            same_finger=split.same_finger(rows, columns)[mask],
        )

    def _without_codes(self, scores: np.ndarray) -> np.ndarray:
        if not self.failure_codes:
            return scores
        return np.where(np.isin(scores, np.array(self.failure_codes, self.precision)), np.nan, scores)


def _spread(size: int) -> np.ndarray:
    """Evenly spaced runs of neighbours, since a finger's samples usually lie side by side."""
    if size <= SURVEYED:
        return np.arange(size)
    run = SURVEYED // SURVEY_BANDS
    starts = np.linspace(0, size - run, SURVEY_BANDS).astype(int)
    return (starts[:, None] + np.arange(run)).ravel()
