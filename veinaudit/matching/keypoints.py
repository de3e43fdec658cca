"""Matching SIFT keypoints: alike descriptors vote for a shift of the finger."""

import numpy as np
from numba import njit

from .primitives import in_order, intersection

LIMIT, LENGTH = 80, 128  # keypoints in a template, bytes in a descriptor
ROW, COLUMN, COUNT = LIMIT * LENGTH, LIMIT * (LENGTH + 1), LIMIT * (LENGTH + 2)  # offsets in a template
MAX_ROLL, MAX_SLIDE = 24, 48
MAX_DISTANCE = 2080  # L1, between descriptors of length 512
ROLL_SLACK, SLIDE_SLACK = 4, 7  # how far two votes may differ and still agree, in pixels
STRAIN = 5  # a further pixel of slack for every 2**STRAIN between the keypoints
FULL = ROLL_SLACK * SLIDE_SLACK
UNIT = 2**16  # the weight of a vote by equal descriptors
WEIGHT, ROLL, SLIDE, ROW_A, COLUMN_A = range(5)  # the rows of a table of votes


def pack(points: np.ndarray, descriptors: np.ndarray) -> np.ndarray:
    """Up to LIMIT keypoints, sorted by column and within 256 pixels each way, as one uint8 template."""
    template, count = np.zeros(COUNT + 64, np.uint8), len(points)
    template[: count * LENGTH] = descriptors.ravel()
    template[ROW : ROW + count], template[COLUMN : COLUMN + count] = points.T
    template[COUNT] = count
    return template


def keypoint_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The root of the largest agreeing vote, over the mean number of keypoints; 0 if nothing matches."""
    return _score_all(references, probes, *_scratch())


def matches(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each pair of keypoints that supports the winning shift: row and column in `a`, then in `b`."""
    votes, near = _scratch()
    cast = _vote(a, b, votes, near)
    winner, _ = _winner(votes, cast)
    kept = votes[:, [n for n in range(cast) if _agreement.py_func(votes, winner, n)]]
    places = kept[[ROW_A, COLUMN_A]]
    return np.vstack([places, places + kept[[ROLL, SLIDE]]]).T


def _scratch() -> tuple[np.ndarray, np.ndarray]:
    return np.empty((5, LIMIT * LIMIT), np.int32), np.empty(2 * LIMIT, np.int64)


@njit(cache=True, nogil=True, error_model="numpy")
def _score_all(references: np.ndarray, probes: np.ndarray, votes: np.ndarray, near: np.ndarray) -> np.ndarray:
    scores = np.zeros((len(references), len(probes)), np.float32)
    for first in range(0, len(probes), 16):  # sixteen probes stay in the cache
        for i in range(len(references)):
            for j in range(first, min(first + 16, len(probes))):
                a, b = in_order(references[i], probes[j])
                best = _winner(votes, _vote(a, b, votes, near))[1] / (FULL * UNIT)
                if best:
                    scores[i, j] = np.sqrt(best / np.sqrt(np.float32(a[COUNT]) * np.float32(b[COUNT])))
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(a: np.ndarray, b: np.ndarray, votes: np.ndarray, near: np.ndarray) -> int:
    """Write a vote for each alike, nearby pair, and return how many."""
    mass, count, cast, first, last = near[LIMIT:], np.int64(b[COUNT]), 0, 0, 0
    for q in range(count):
        mass[q] = intersection(b, q * LENGTH, b, q * LENGTH, LENGTH)
    for p in range(a[COUNT]):
        row, column = np.int64(a[ROW + p]), np.int64(a[COLUMN + p])
        while first < count and b[COLUMN + first] < column - MAX_SLIDE:
            first += 1
        while last < count and b[COLUMN + last] <= column + MAX_SLIDE:
            last += 1
        found = np.uint64(0)
        for q in range(first, last):  # gathered without a branch, which would be a coin toss
            near[found] = q
            found += np.uint64(abs(b[np.uint64(ROW + q)] - row) <= MAX_ROLL)
        own = intersection(a, p * LENGTH, a, p * LENGTH, LENGTH)
        for k in range(found):
            q = near[k]
            distance = own + mass[np.uint64(q)] - 2 * intersection(a, p * LENGTH, b, q * LENGTH, LENGTH)
            if distance < MAX_DISTANCE:
                votes[WEIGHT, cast] = UNIT * (1 - distance / MAX_DISTANCE) ** 3
                votes[ROLL, cast], votes[SLIDE, cast] = b[ROW + q] - row, b[COLUMN + q] - column
                votes[ROW_A, cast], votes[COLUMN_A, cast] = row, column
                cast += 1
    return cast


@njit(inline="always")
def _agreement(votes: np.ndarray, m: int, n: int) -> np.int32:
    """From 0 to FULL. Whole numbers, so that the sum is exact in whatever order the processor adds."""
    give = abs(votes[COLUMN_A, m] - votes[COLUMN_A, n]) >> STRAIN
    across = ROLL_SLACK - max(abs(votes[ROLL, m] - votes[ROLL, n]) - give, 0)
    along = SLIDE_SLACK - max(abs(votes[SLIDE, m] - votes[SLIDE, n]) - give, 0)
    return np.int32(max(np.int32(across), np.int32(0)) * max(np.int32(along), np.int32(0)))


@njit(cache=True, nogil=True)
def _winner(votes: np.ndarray, cast: int) -> tuple[int, int]:
    """The vote that the most weight agrees with, and that weight."""
    winner, most = 0, 0
    for m in range(cast):
        support = 0
        for n in range(cast):
            support += int(np.int32(votes[WEIGHT, n] * _agreement(votes, m, n)))
        if support > most:
            winner, most = m, support
    return winner, most
