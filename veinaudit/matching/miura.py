"""The Miura score of vein maps, exactly, for 256 probes at a time.

The probes are transposed so that a pixel is one vector, with a bit for each probe. At one vertical
shift, each vein pixel of a reference then picks a run of vectors that covers all horizontal shifts,
and the sum of those runs is every probe's overlap at every one of them.
"""

import math

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numba.cpython.unsafe.numbers import trailing_zeros

from extractors.compiling import njit

from .bitslice import DIGITS, FAN_IN, LANES, WORDS, add_runs, narrow_lead

LEVELS = 8  # of DIGITS planes each: counts up to 2**32
ONE = np.uint64(1)


def miura_scores(
    references: np.ndarray, probes: np.ndarray, max_shift: tuple[int, int], jobs: int = 1
) -> np.ndarray:
    """Score every reference against every probe by the Miura match.

    A reference is cropped by `max_shift` on every side and slid over the probe. At the first shift with
    the largest overlap, the score is that overlap over the sum of the vein pixels in the crop and in
    the probe's window [1]_. It is not symmetric.

    Probes are scored 256 at a time, so a call with fewer costs as much.

    Parameters
    ----------
    references : (m, rows, columns) ndarray of bool
        Vein maps, true on veins.
    probes : (n, rows, columns) ndarray of bool
        Vein maps of the same size.
    max_shift : (int, int)
        The largest shift each way, in rows and columns. Each must be under half of the map's side.
    jobs : int, optional
        How many threads to use, or -1 for one on every core. Scores do not depend on it.

    Returns
    -------
    scores : (m, n) ndarray of float64
        From 0 for no overlap to 0.5 for a perfect one.

    Raises
    ------
    ValueError
        If the maps are not bool or differ in size, or if `max_shift` leaves nothing of them.

    References
    ----------
    .. [1] N. Miura, A. Nagasaka and T. Miyatake, "Feature extraction of finger-vein patterns based on
           repeated line tracking and its application to personal identification", Machine Vision and
           Applications 15(4), 194-203, 2004.
    """
    references, probes = np.asarray(references), np.asarray(probes)
    if references.dtype != bool or probes.dtype != bool:
        raise ValueError("vein maps must be bool arrays")
    if references.ndim != 3 or references.shape[1:] != probes.shape[1:]:
        raise ValueError("vein maps must be (n, rows, columns) arrays with the same rows and columns")
    _, rows, columns = probes.shape
    down, right = max_shift
    if not (0 <= 2 * down < rows and 0 <= 2 * right < columns):
        raise ValueError(f"max_shift {max_shift} leaves nothing of a {rows} x {columns} vein map")
    crops = references[:, down : rows - down, right : columns - right]
    scores = np.empty((len(crops), len(probes)))

    def fill(some: slice, block: slice) -> None:
        scores[some, block] = _score_block(crops[some], probes[block])

    parallel = Parallel(jobs, backend="threading")
    share = max(1, math.ceil(len(crops) / effective_n_jobs(jobs)))
    parallel(
        delayed(fill)(slice(i, i + share), slice(j, j + LANES))
        for i in range(0, len(crops), share)
        for j in range(0, len(probes), LANES)
    )
    return scores


def _score_block(crops: np.ndarray, block: np.ndarray) -> np.ndarray:
    """The scores of cropped references against up to LANES probes."""
    crops = np.ascontiguousarray(crops)
    block = np.ascontiguousarray(block).view(np.uint8)
    _, height, width = crops.shape
    probes, rows, columns = block.shape
    sliced = _transpose(block.reshape(probes, -1))
    overlap, shift = np.zeros((2, len(crops), LANES), np.int64)
    crop_veins = np.empty(len(crops), np.int64)
    _best_overlaps(crops, sliced, rows, columns, crop_veins, overlap, shift)
    window_veins = _window_sums(block, height, width, shift)
    both = crop_veins[:, None] + window_veins
    return overlap[:, :probes] / np.maximum(both, 1)


@njit(cache=True, nogil=True)
def _transpose(block: np.ndarray) -> np.ndarray:
    """(probes, pixels) to a vector for each pixel, then as many zero vectors, which pad the last sum."""
    probes, pixels = block.shape
    sliced = np.zeros((2 * pixels, LANES // 8), np.uint8)
    for first in range(0, probes, 8):
        eight = np.zeros(pixels, np.uint8)
        for k in range(min(8, probes - first)):
            probe = block[first + k]
            bit = np.uint8(1 << k)
            for p in range(pixels):
                eight[p] |= bit if probe[p] else np.uint8(0)
        for p in range(pixels):
            sliced[p, first // 8] = eight[p]
    return sliced.reshape(-1).view(np.uint64)


@njit(cache=True, nogil=True)
def _best_overlaps(
    crops: np.ndarray,
    sliced: np.ndarray,
    rows: int,
    columns: int,
    veins: np.ndarray,
    overlap: np.ndarray,
    shift: np.ndarray,
) -> None:
    """Fill in each crop's vein count, and its largest overlap and first such shift with each probe."""
    height, width = crops.shape[1:]
    across = columns - width + 1
    starts = np.empty(height * width + FAN_IN, np.int64)
    planes = np.zeros((LEVELS * DIGITS, across * WORDS), np.uint64)
    carries = np.zeros((LEVELS * FAN_IN + 1, across * WORDS), np.uint64)  # the last run stays zero
    for i in range(len(crops)):
        # Where each vein pixel's run starts. To save a branch, any other pixel's is written and overwritten.
        count = 0
        for r in range(height):
            for c in range(width):
                starts[count] = (r * columns + c) * WORDS
                count += crops[i, r, c]
        starts[count : count + FAN_IN] = rows * columns * WORDS  # runs of zeros
        veins[i] = count
        best = np.zeros((LEVELS * DIGITS, WORDS), np.uint64)
        digits = 0
        for down in range(rows - height + 1):
            lowered = sliced[down * columns * WORDS :]
            touched = _add_all(lowered, starts, count, planes, carries)
            digits = max(digits, touched)
            _keep_peaks(planes[:digits], best, shift[i], down * across)
        for d in range(digits):
            for p in range(LANES):
                word = best[d, p // 64]
                bit = (word >> np.uint64(p % 64)) & ONE
                overlap[i, p] += np.int64(bit) << d


@njit(cache=True, nogil=True)
def _add_all(
    source: np.ndarray, starts: np.ndarray, count: int, planes: np.ndarray, carries: np.ndarray
) -> int:
    """Sum `count` runs into zeroed `planes`, and return how many planes that may have touched.

    Each level gathers the carries of the one below, and adds them once it has FAN_IN or at the end.
    """
    words = planes.shape[1]
    zero_run = LEVELS * FAN_IN
    top = 0  # the highest level reached
    held = np.zeros(LEVELS, np.int64)  # how many carries wait at each level
    spill = np.empty(FAN_IN, np.int64)
    for first in range(0, count, FAN_IN):
        add_runs(source, starts[first:], planes, carries[held[0] :])
        held[0] += 2
        last = first + FAN_IN >= count
        level = 0
        while held[level] == FAN_IN or (last and (level < top or held[level])):
            pending = held[level]
            for k in range(FAN_IN):
                run = level * FAN_IN + k if k < pending else zero_run
                spill[k] = run * words
            held[level] = 0
            level += 1
            if pending:
                top = max(top, level)
                out = carries[level * FAN_IN + held[level] :]
                add_runs(carries, spill, planes[level * DIGITS :], out)
                carried = np.uint64(0)
                for k in range(words):
                    carried |= out[0, k] | out[1, k]
                if carried:  # seldom, since overlaps are far below the vein count
                    held[level] += 2
    return (top + 1) * DIGITS


@njit(cache=True, nogil=True)
def _keep_peaks(planes: np.ndarray, best: np.ndarray, shift: np.ndarray, first_shift: int) -> None:
    """Where a count in `planes` beats `best`, keep it and its first shift. Leaves `planes` zeroed."""
    lead = np.full(planes.shape[1] + WORDS, ~np.uint64(0))
    unbeaten = lead[-WORDS:]
    for d in range(len(planes) - 1, -1, -1):
        narrow_lead(planes[d], lead, best[d], unbeaten)
        for k in range(planes.shape[1]):
            planes[d, k] = 0
    for w in range(WORDS):
        beaten = ~unbeaten[w]
        k = 0
        while beaten:
            hit = lead[k * WORDS + w] & beaten
            beaten &= ~hit
            while hit:
                shift[w * 64 + trailing_zeros(hit)] = first_shift + k
                hit &= hit - ONE  # clears the lowest bit
            k += 1


@njit(cache=True, nogil=True)
def _window_sums(block: np.ndarray, height: int, width: int, shift: np.ndarray) -> np.ndarray:
    """The vein pixels of each probe under each crop at its shift, from an integral image."""
    probes, rows, columns = block.shape
    sums = np.empty((len(shift), probes), np.int32)
    integral = np.zeros((rows + 1, columns + 1), np.int32)
    for p in range(probes):
        for r in range(rows):
            total = 0
            for c in range(columns):
                total += block[p, r, c] != 0
                integral[r + 1, c + 1] = integral[r, c + 1] + total
        for i in range(len(shift)):
            top, left = divmod(shift[i, p], columns - width + 1)
            bottom = top + height
            right = left + width
            to_bottom = integral[bottom, right] - integral[bottom, left]
            to_top = integral[top, right] - integral[top, left]
            sums[i, p] = to_bottom - to_top
    return sums
