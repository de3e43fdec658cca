"""Matching SIFT keypoints: alike descriptors vote for a shift of the finger."""

import numpy as np
from numba import njit

from .primitives import in_order, intersection

LIMIT, LENGTH = 96, 128  # keypoints in a template, bytes in a descriptor
ROW, COLUMN, COUNT = LIMIT * LENGTH, LIMIT * (LENGTH + 1), LIMIT * (LENGTH + 2)  # offsets in a template
MAX_ROLL, MAX_SLIDE = 18, 36
MAX_DISTANCE = 2150  # L1, between descriptors of length 512
ROLL_SLACK, SLIDE_SLACK = 4.0, 7.0  # how far two votes may differ and still agree, in pixels
STRAIN = 0.06  # further slack for each pixel between the keypoints
POWER = 3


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
    votes = votes[: _vote(a, b, votes, near)]
    winner = max(range(len(votes)), key=lambda k: _support(votes, k), default=0)
    kept = votes[[_agreement(votes, winner, k) > 0 for k in range(len(votes))]]
    return np.hstack([kept[:, 3:], kept[:, 3:] + kept[:, 1:3]])


def _scratch() -> tuple[np.ndarray, np.ndarray]:
    return np.empty((LIMIT * LIMIT, 5), np.float32), np.empty(3 * LIMIT, np.int64)


@njit(cache=True, nogil=True, error_model="numpy")
def _score_all(references: np.ndarray, probes: np.ndarray, votes: np.ndarray, near: np.ndarray) -> np.ndarray:
    scores = np.zeros((len(references), len(probes)), np.float32)
    for first in range(0, len(probes), 16):  # sixteen probes stay in the cache
        for i in range(len(references)):
            for j in range(first, min(first + 16, len(probes))):
                a, b = in_order(references[i], probes[j])
                cast, best = votes[: _vote(a, b, votes, near)], 0.0
                for k in range(len(cast)):
                    best = max(best, _support(cast, k))
                if best:
                    scores[i, j] = np.sqrt(best / np.sqrt(np.float32(a[COUNT]) * np.float32(b[COUNT])))
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(a: np.ndarray, b: np.ndarray, votes: np.ndarray, near: np.ndarray) -> int:
    """Write (weight, roll, slide, row, column) for each alike, nearby pair, and return how many."""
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
                votes[cast, 0] = (1 - distance / MAX_DISTANCE) ** POWER
                votes[cast, 1], votes[cast, 2] = b[ROW + q] - row, b[COLUMN + q] - column
                votes[cast, 3], votes[cast, 4] = row, column
                cast += 1
    return cast


@njit(cache=True, nogil=True, error_model="numpy")
def _agreement(votes: np.ndarray, m: int, n: int) -> float:
    give = STRAIN * abs(votes[m, 4] - votes[n, 4])
    across = 1 - abs(votes[m, 1] - votes[n, 1]) / (ROLL_SLACK + give)
    along = 1 - abs(votes[m, 2] - votes[n, 2]) / (SLIDE_SLACK + give)
    return max(across, 0) * max(along, 0)


@njit(cache=True, nogil=True, error_model="numpy")
def _support(votes: np.ndarray, m: int) -> float:
    total = 0.0
    for n in range(len(votes)):
        total += votes[n, 0] * _agreement(votes, m, n)
    return total
