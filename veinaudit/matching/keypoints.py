"""Matching SIFT keypoints: alike descriptors at nearby places vote for a shift of the finger."""

import numpy as np
from numba import njit

from .primitives import count_bits, in_order, intersection

LIMIT, LENGTH = 80, 128  # keypoints in a template, bytes in a descriptor
MAX_ROLL, MAX_SLIDE = 24, 48
MAX_FLIPS = 22  # of the 64 bits of a sketch; few pairs pass, and only those have their descriptors compared
MAX_DISTANCE = 2080  # L1, between descriptors of length 512
ROLL_SLACK, SLIDE_SLACK = 4, 7  # how far two votes may differ and still agree, in pixels
STRAIN = 5  # a further pixel of slack for every 2**STRAIN between the keypoints
UNIT = 2**16  # the weight of a vote by equal descriptors

# A template is uint64 words: these arrays, each LIMIT long, then the descriptors and a table.
SKETCH, ROW, COLUMN, MASS, DESCRIPTORS = range(0, 5 * LIMIT, LIMIT)
BEFORE = DESCRIPTORS + LIMIT * LENGTH // 8  # how many keypoints lie left of each column, from -MAX_SLIDE on
SIZE = BEFORE + (256 + 2 * MAX_SLIDE + 8) // 8
WEIGHT, ROLL, SLIDE, ROW_A, COLUMN_A = range(5)  # the rows of a table of votes


def sketch(descriptors: np.ndarray) -> np.ndarray:
    """64 bits for each descriptor: in which of its 16 cells each diagonal gradient is strong."""
    diagonals = descriptors.reshape(-1, 16, 8)[:, :, 1::2]
    excess = (diagonals - diagonals.mean(axis=1, keepdims=True)).reshape(-1, 64)
    return np.packbits(excess > np.median(excess, axis=1, keepdims=True), axis=1).view("<u8")[:, 0]


def pack(points: np.ndarray, descriptors: np.ndarray) -> np.ndarray:
    """Up to LIMIT keypoints, sorted by column and within 256 pixels each way, as a template."""
    template = np.zeros(SIZE, np.uint64)
    template[:DESCRIPTORS].reshape(4, LIMIT)[:, : len(points)] = np.array(
        [sketch(descriptors), *points.T, descriptors.sum(axis=1)], np.uint64
    )
    template[DESCRIPTORS:].view(np.uint8)[: descriptors.size] = descriptors.ravel()
    before = template[BEFORE:].view(np.uint8)
    before[:] = np.searchsorted(points[:, 1], np.arange(len(before)) - MAX_SLIDE)
    return template


def keypoint_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The root of the largest agreeing vote, over the mean number of keypoints; 0 if nothing matches."""
    return _score_all(references.view(np.int64), probes.view(np.int64), *_scratch())


def matches(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each pair of keypoints that supports the winning shift: row and column in `a`, then in `b`."""
    votes, alike = _scratch()
    cast = _vote(a.view(np.int64), b.view(np.int64), votes, alike)
    winner, _ = _winner(votes, cast)
    kept = votes[:, [n for n in range(cast) if _agreement.py_func(votes, winner, n)]]
    places = kept[[ROW_A, COLUMN_A]]
    return np.vstack([places, places + kept[[ROLL, SLIDE]]]).T


def _scratch() -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((5, LIMIT * LIMIT), np.int32), np.empty(LIMIT * LIMIT + 1, np.uint16)


@njit(cache=True, nogil=True, error_model="numpy")
def _score_all(
    references: np.ndarray, probes: np.ndarray, votes: np.ndarray, alike: np.ndarray
) -> np.ndarray:
    scores = np.zeros((len(references), len(probes)), np.float32)
    for first in range(0, len(probes), 16):  # sixteen probes stay in the cache
        for i in range(len(references)):
            for j in range(first, min(first + 16, len(probes))):
                a, b = in_order(references[i], probes[j])
                best = _winner(votes, _vote(a, b, votes, alike))[1] / (ROLL_SLACK * SLIDE_SLACK * UNIT)
                if best:
                    scores[i, j] = np.sqrt(best / np.sqrt((a[-1] & 255) * (b[-1] & 255)))
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(a: np.ndarray, b: np.ndarray, votes: np.ndarray, alike: np.ndarray) -> int:
    """Write a vote for each alike, nearby pair, and return how many.

    Each loop writes every candidate and steps on only past a good one, as a branch would be a coin toss.
    """
    before, found = b[BEFORE:].view(np.uint8), np.uint64(0)
    for p in range(a[-1] & 255):
        column, bits = np.uint64(a[COLUMN + p]), a[SKETCH + p]
        for q in range(np.uint64(before[column]), np.uint64(before[column + np.uint64(2 * MAX_SLIDE + 1)])):
            alike[found] = np.uint64(p << 8) | q
            found += np.uint64(count_bits(bits ^ b[q]) <= MAX_FLIPS)
    cast = np.uint64(0)
    for k in range(found):
        p, q = alike[k] >> 8, alike[k] & 255
        shared = intersection(a, DESCRIPTORS + p * LENGTH // 8, b, DESCRIPTORS + q * LENGTH // 8, LENGTH)
        likeness = np.float32(MAX_DISTANCE + 2 * shared - a[MASS + p] - b[MASS + q]) * np.float32(
            1 / MAX_DISTANCE
        )
        roll = b[ROW + q] - a[ROW + p]
        votes[WEIGHT, cast] = np.float32(UNIT) * likeness * likeness * likeness
        votes[ROLL, cast], votes[SLIDE, cast] = roll, b[COLUMN + q] - a[COLUMN + p]
        votes[ROW_A, cast], votes[COLUMN_A, cast] = a[ROW + p], a[COLUMN + p]
        cast += np.uint64((likeness > 0) & (abs(roll) <= MAX_ROLL))
    return int(np.int64(cast))


@njit(inline="always")
def _agreement(votes: np.ndarray, m: int, n: int) -> np.int32:
    """Up to ROLL_SLACK x SLIDE_SLACK. Whole numbers keep a sum exact in whatever order it is added."""
    give = np.int32(abs(np.int32(votes[COLUMN_A, m] - votes[COLUMN_A, n])) >> STRAIN)
    across = max(np.int32(abs(np.int32(votes[ROLL, m] - votes[ROLL, n])) - give), np.int32(0))
    along = max(np.int32(abs(np.int32(votes[SLIDE, m] - votes[SLIDE, n])) - give), np.int32(0))
    return np.int32(
        max(np.int32(ROLL_SLACK - across), np.int32(0)) * max(np.int32(SLIDE_SLACK - along), np.int32(0))
    )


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
