"""Matching SIFT keypoints: alike descriptors at nearby places vote for a shift of the finger."""

import numpy as np

from extractors.compiling import njit

from .primitives import count_bits, in_order, intersection

# Tuned with the default pipeline (docs/benchmarks.md).
LIMIT = 80  # keypoints in a template
MAX_ROLL, MAX_SLIDE = 24, 48  # pixels across and along the finger
MAX_FLIPS = 22  # of the 64 bits of a sketch; few pairs pass, and only those have their descriptors compared
MAX_DISTANCE = 2080  # L1, between descriptors of norm 512
ROLL_SLACK, SLIDE_SLACK = 4, 7  # how far two votes may differ and still agree, in pixels
STRAIN = 5  # a further pixel of slack for every 2**STRAIN between the keypoints

LENGTH = 128  # bytes in a descriptor
WORDS = LENGTH // 8
UNIT = 2**16  # the weight of a vote by equal descriptors
FULL_SUPPORT = ROLL_SLACK * SLIDE_SLACK * UNIT  # what such a vote gives to one that it fully agrees with
CACHED_PROBES = 16  # so many stay in the processor's cache while the references pass

# A template is uint64 words: these arrays, each LIMIT long, then the descriptors and a table of bytes.
SKETCH, ROW, COLUMN, MASS, DESCRIPTORS = range(0, 5 * LIMIT, LIMIT)
BEFORE = DESCRIPTORS + LIMIT * WORDS  # how many keypoints lie left of each column, from -MAX_SLIDE on
SIZE = BEFORE + (256 + 2 * MAX_SLIDE + 8) // 8
WEIGHT, ROLL, SLIDE, ROW_A, COLUMN_A = range(5)  # the rows of a table of votes


def sketch(descriptors: np.ndarray) -> np.ndarray:
    """64 bits for each descriptor: in which of its 16 cells each diagonal gradient is strong."""
    cells = descriptors.reshape(-1, 16, 8)
    diagonals = cells[:, :, 1::2]
    excess = diagonals - diagonals.mean(axis=1, keepdims=True)
    excess = excess.reshape(-1, 64)
    strong = excess > np.median(excess, axis=1, keepdims=True)
    return np.packbits(strong, axis=1).view("<u8")[:, 0]


def pack(points: np.ndarray, descriptors: np.ndarray) -> np.ndarray:
    """Turn keypoints into a template.

    Parameters
    ----------
    points : (n, 2) ndarray of int
        Rows and columns under 256, sorted by column, as from `extractors.sift`. At most LIMIT.
    descriptors : (n, 128) ndarray of uint8
        Their descriptors.

    Returns
    -------
    template : (SIZE,) ndarray of uint64
        The keypoints, with a sketch of each and an index by column.
    """
    rows, columns = points.T
    count = len(points)
    template = np.zeros(SIZE, np.uint64)
    template[SKETCH:][:count] = sketch(descriptors)
    template[ROW:][:count] = rows
    template[COLUMN:][:count] = columns
    template[MASS:][:count] = descriptors.sum(axis=1)
    template[DESCRIPTORS:].view(np.uint8)[: descriptors.size] = descriptors.ravel()
    before = template[BEFORE:].view(np.uint8)
    before[:] = np.searchsorted(columns, np.arange(len(before)) - MAX_SLIDE)
    return template


def keypoint_scores(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Score keypoints by the most votes that agree on one shift.

    Parameters
    ----------
    references : (m, SIZE) ndarray of uint64
        Templates from `pack`.
    probes : (n, SIZE) ndarray of uint64
        Likewise. A pair scores the same either way round.

    Returns
    -------
    scores : (m, n) ndarray of float32
        The root of: the agreeing votes' weight over the geometric mean of the two numbers of
        keypoints. 0 if nothing matches.
    """
    return _score_all(references.view(np.int64), probes.view(np.int64), *_scratch())


def matches(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each pair of keypoints that supports the winning shift: row and column in `a`, then in `b`."""
    votes, alike = _scratch()
    cast = _vote(a.view(np.int64), b.view(np.int64), votes, alike)
    winner, _ = _winner(votes, cast)
    agreeing = [n for n in range(cast) if _agreement(votes, winner, n)]
    kept = votes[:, agreeing]
    in_a = kept[[ROW_A, COLUMN_A]]
    in_b = in_a + kept[[ROLL, SLIDE]]
    return np.vstack([in_a, in_b]).T


def _scratch() -> tuple[np.ndarray, np.ndarray]:
    votes = np.zeros((5, LIMIT * LIMIT), np.int32)
    alike = np.empty(LIMIT * LIMIT + 1, np.uint16)  # pairs of keypoints, a byte for each
    return votes, alike


@njit(cache=True, nogil=True, error_model="numpy")
def _score_all(
    references: np.ndarray, probes: np.ndarray, votes: np.ndarray, alike: np.ndarray
) -> np.ndarray:
    scores = np.zeros((len(references), len(probes)), np.float32)
    for first in range(0, len(probes), CACHED_PROBES):
        stop = min(first + CACHED_PROBES, len(probes))
        for i in range(len(references)):
            for j in range(first, stop):
                a, b = in_order(references[i], probes[j])
                cast = _vote(a, b, votes, alike)
                _, support = _winner(votes, cast)
                if support:
                    mean_count = np.sqrt(_count(a) * _count(b))
                    scores[i, j] = np.sqrt(support / FULL_SUPPORT / mean_count)
    return scores


@njit(inline="always")
def _count(template: np.ndarray) -> int:
    """How many keypoints it has: all lie left of the columns at the end of its table."""
    return template[-1] & 255


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(a: np.ndarray, b: np.ndarray, votes: np.ndarray, alike: np.ndarray) -> int:
    """Write a vote for each alike, nearby pair, and return how many.

    Each loop writes every candidate and steps on only past a good one, as a branch would be a coin toss.
    Indices are unsigned, which spares numba a test for a negative.
    """
    before = b[BEFORE:].view(np.uint8)
    found = np.uint64(0)
    for p in range(_count(a)):
        column = np.uint64(a[COLUMN + p])
        bits = a[SKETCH + p]
        first = np.uint64(before[column])
        stop = np.uint64(before[column + np.uint64(2 * MAX_SLIDE + 1)])
        for q in range(first, stop):
            alike[found] = np.uint64(p << 8) | q
            flips = count_bits(bits ^ b[q])  # the sketches come first
            found += np.uint64(flips <= MAX_FLIPS)

    cast = np.uint64(0)
    for k in range(found):
        p = alike[k] >> 8
        q = alike[k] & 255
        shared = intersection(a, DESCRIPTORS + p * WORDS, b, DESCRIPTORS + q * WORDS, LENGTH)
        distance = a[MASS + p] + b[MASS + q] - 2 * shared  # |x - y| = x + y - 2 min(x, y)
        likeness = np.float32(MAX_DISTANCE - distance) * np.float32(1 / MAX_DISTANCE)
        roll = b[ROW + q] - a[ROW + p]
        votes[WEIGHT, cast] = np.float32(UNIT) * likeness * likeness * likeness
        votes[ROLL, cast] = roll
        votes[SLIDE, cast] = b[COLUMN + q] - a[COLUMN + p]
        votes[ROW_A, cast] = a[ROW + p]
        votes[COLUMN_A, cast] = a[COLUMN + p]
        good = (likeness > 0) & (abs(roll) <= MAX_ROLL)
        cast += np.uint64(good)
    return int(np.int64(cast))


@njit(cache=True, nogil=True)
def _winner(votes: np.ndarray, cast: int) -> tuple[int, int]:
    """The vote that the most weight agrees with, and that weight."""
    winner = 0
    most = 0
    for m in range(cast):
        support = 0
        for n in range(cast):
            support += int(np.int32(votes[WEIGHT, n] * _agreement(votes, m, n)))
        if support > most:
            winner = m
            most = support
    return winner, most


@njit(cache=True, inline="always")
def _agreement(votes: np.ndarray, m: int, n: int) -> np.int32:
    """Up to ROLL_SLACK x SLIDE_SLACK. Whole numbers keep a sum exact in whatever order it is added.

    numba widens every result to 64 bits. Casting each back lets a vector hold twice as many.
    """
    apart = np.int32(votes[COLUMN_A, m] - votes[COLUMN_A, n])
    roll = np.int32(votes[ROLL, m] - votes[ROLL, n])
    slide = np.int32(votes[SLIDE, m] - votes[SLIDE, n])
    give = np.int32(abs(apart) >> STRAIN)
    across = _closeness(roll, give, ROLL_SLACK)
    along = _closeness(slide, give, SLIDE_SLACK)
    return np.int32(across * along)


@njit(inline="always")
def _closeness(difference: np.int32, give: np.int32, slack: int) -> np.int32:
    """`slack` for a difference within `give`, and one less for each pixel beyond, down to 0."""
    zero = np.int32(0)
    beyond = max(np.int32(abs(difference) - give), zero)
    return max(np.int32(slack - beyond), zero)
